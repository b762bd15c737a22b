"""The one path from a photograph to its mask, which every interface calls."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from monai.inferers import Inferer

from retina_monai.core.field import FieldOfView
from retina_monai.devices import select_device
from retina_monai.imaging.flags import Quality, check_result
from retina_monai.io.picture import Picture
from retina_monai.measure import Measurements, measure_vessels
from retina_monai.transforms.planes import Item


@dataclass(frozen=True)
class Segmentation:
    """`mask`, `probability` and `fov` are arrays in the image's own rows and columns."""

    mask: np.ndarray
    picture: Picture
    field: FieldOfView
    quality: Quality
    um_per_px: float | None
    scores: np.ndarray  # bytes that index `levels`
    levels: np.ndarray

    @cached_property
    def probability(self) -> np.ndarray:
        return self.levels[self.scores]

    @cached_property
    def fov(self) -> np.ndarray:
        return self.field.mask(self.mask.shape)

    def measure(self) -> Measurements:
        """Its `note` also has whatever would flag the photograph's row."""
        found = measure_vessels(self.mask, fov=self.fov, fov_diameter_px=self.field.diameter, um_per_px=self.um_per_px)
        return replace(found, note="; ".join(filter(None, [*self.quality.flags.values(), found.note])))


class Segmenter:
    """Runs a config's parts on one item. It holds no state, so threads can share it."""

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

    def predict(self, case: Item) -> Item:
        item = self.preprocessing(case)
        with torch.inference_mode():
            image = torch.as_tensor(item["image"], dtype=torch.float32, device=self.device)
            logits = self.inferer(image[None], self.network)[0].float()
        return self.postprocessing({**item, "pred": logits})

    def __call__(self, case: Item) -> Segmentation:
        item = self.predict(case)
        mask, field = item["pred"][0], item["geometry"].fov
        um_per_px = item["picture"].um_per_px if case.get("um_per_px") is None else case["um_per_px"]
        return Segmentation(
            mask=mask,
            picture=item["picture"],
            field=field,
            quality=check_result(item["quality"], mask, field, um_per_px),
            um_per_px=um_per_px,
            scores=item["scores"],
            levels=item["levels"],
        )
