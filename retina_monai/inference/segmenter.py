"""The one path from a photograph to its vessels, which every interface calls."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from monai.inferers import Inferer

from retina_monai.anatomy.landmarks import describe_landmarks, with_reasons
from retina_monai.core.case import Point
from retina_monai.core.columns import Row
from retina_monai.core.findings import Findings
from retina_monai.core.prediction import ARTERIES, DISC, VEINS, VESSELS, Prediction
from retina_monai.devices import select_device
from retina_monai.imaging.flags import check_result
from retina_monai.io.picture import Picture
from retina_monai.measure import Measurements, check_scale, measure_eye
from retina_monai.transforms.planes import Item


@dataclass(frozen=True, kw_only=True)
class Segmentation(Prediction):
    """Its arrays are in the image's own rows and columns. The anatomy is None unless it was asked for."""

    picture: Picture
    um_per_px: float | None
    scores: np.ndarray  # bytes that index `levels`
    levels: np.ndarray
    landmarks: Row | None = None  # the columns of the disc, the fovea and the eye's side

    @property
    def mask(self) -> np.ndarray:
        return self.layers[VESSELS]

    @property
    def arteries(self) -> np.ndarray | None:
        return self.layers.get(ARTERIES)

    @property
    def veins(self) -> np.ndarray | None:
        return self.layers.get(VEINS)

    @property
    def disc(self) -> np.ndarray | None:
        return self.layers.get(DISC)

    @property
    def fovea(self) -> Point | None:
        return self.points.get("fovea")

    @property
    def quality(self) -> Findings:
        return self.findings

    @cached_property
    def probability(self) -> np.ndarray:
        return self.levels[self.scores]

    @cached_property
    def fov(self) -> np.ndarray:
        return self.field.mask(self.mask.shape)

    def measure(self) -> Measurements:
        """Its `note` also has whatever would flag the photograph's row."""
        if self.um_per_px is not None:
            check_scale(self.um_per_px, self.field.diameter)
        pixels = self.picture.pixels
        found = measure_eye(self.layers, field=self.field, fovea=self.fovea, pixels=pixels, um_per_px=self.um_per_px)
        return Measurements(found.findings.values, (self.findings | found.findings).message)

    def with_anatomy(self, found: Prediction) -> "Segmentation":
        landmarks = describe_landmarks(found.layers[DISC], found.points.get("fovea"), self.field)
        landmarks = found.findings | with_reasons(landmarks, found.findings)
        findings = self.findings | replace(landmarks, values={})
        layers = self.layers | found.layers
        return replace(self, layers=layers, points=found.points, findings=findings, landmarks=landmarks.values)


class Segmenter:
    """Runs a config's parts in three steps. It holds no state, so threads can share it."""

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

    def prepare(self, item: Item) -> Item:
        """Read the photograph, and bring it to the network's scale and range."""
        return self.preprocessing(item)

    def forward(self, images: np.ndarray | torch.Tensor) -> torch.Tensor:
        """The logits of a batch of prepared images: (batch, channels, rows, columns), with any number of channels."""
        with torch.inference_mode():
            return self.inferer(torch.as_tensor(images, dtype=torch.float32, device=self.device), self.network).float()

    def restore(self, prepared: Item, logits: torch.Tensor) -> Item:
        """Put one image's logits back on the file's own pixels."""
        return self.postprocessing({**prepared, "pred": logits})

    def predict(self, item: Item) -> Item:
        prepared = self.prepare(item)
        return self.restore(prepared, self.forward(prepared["image"][None])[0])

    def __call__(self, item: Item) -> Segmentation:
        found = self.predict(item)
        mask, field = found["pred"][0], found["geometry"].fov
        um_per_px = found["picture"].um_per_px if item.get("um_per_px") is None else item["um_per_px"]
        return Segmentation(
            layers={VESSELS: mask},
            field=field,
            findings=check_result(found["quality"], mask, field, um_per_px),
            picture=found["picture"],
            um_per_px=um_per_px,
            scores=found["scores"],
            levels=found["levels"],
        )
