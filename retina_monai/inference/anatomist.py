"""From a photograph and its vessel mask to arteries, veins, the disc and the fovea."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import torch
from monai.inferers import Inferer

from retina_monai.anatomy.division import apply_kinds
from retina_monai.core.field import FieldOfView
from retina_monai.core.findings import Findings
from retina_monai.core.prediction import ARTERIES, DISC, VEINS, Prediction
from retina_monai.devices import select_device
from retina_monai.imaging.colour import is_grey
from retina_monai.io.picture import Picture
from retina_monai.transforms.planes import Item

GREY = "the photograph is grey or of one tint, so arteries can't be told well from veins"


class Anatomist:
    """Runs a config's parts on one photograph. It holds no state, so threads can share it."""

    def __init__(
        self,
        *,
        preprocessing: Callable[[Item], Item],
        inferer: Inferer,
        network: Callable[[torch.Tensor], Any],
        postprocessing: Callable[[Item], Item],
        device: object = None,
    ) -> None:
        self.preprocessing, self.postprocessing = preprocessing, postprocessing
        self.inferer, self.network, self.device = inferer, network, select_device(device)

    def __call__(self, picture: Picture, field: FieldOfView, vessels: np.ndarray) -> Prediction:
        """`vessels` is a boolean mask on the picture's pixels. Together, the arteries and veins are that mask."""
        return self.restore(self.forward(self.prepare(picture, field, vessels)))

    def prepare(self, picture: Picture, field: FieldOfView, vessels: np.ndarray) -> Item:
        return self.preprocessing({"picture": picture, "field": field, "vessel_mask": vessels})

    def forward(self, item: Item) -> Item:
        with torch.inference_mode():
            image = torch.as_tensor(item["image"], dtype=torch.float32, device=self.device)
            return item | {"pred": self.inferer(image[None], self.network)[0].float()}

    def predict(self, item: Item) -> Item:
        """Stays at the working scale, for training."""
        return self.postprocessing(self.forward(self.preprocessing(item)))

    def restore(self, item: Item) -> Prediction:
        found, geometry, field = self.postprocessing(item)["anatomy"], item["geometry"], item["field"]
        box = geometry.rows, geometry.columns
        kinds, disc = np.zeros(geometry.shape, np.uint8), np.zeros(geometry.shape, bool)
        kinds[box] = cv2.resize(found.division.kinds, geometry.box_shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        arteries, veins = apply_kinds(item["vessel_mask"], kinds)
        if found.disc:
            disc = replace(found.disc, points=geometry.points_to_file(found.disc.points)).mask(geometry.shape)
            disc &= field.mask(geometry.shape)
        points = {} if found.fovea is None else {"fovea": tuple(geometry.points_to_file(found.fovea).tolist())}
        findings = Findings(
            values={"eye_found": found.side} if found.side else {},
            flags={"grey": GREY} if is_grey(item["picture"].pixels, field) else {},
            notes=found.reasons,
        )
        layers = {ARTERIES: arteries, VEINS: veins, DISC: disc}
        return Prediction(layers=layers, points=points, findings=findings, field=field)
