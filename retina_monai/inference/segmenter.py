"""The one path from a photograph to its vessels, which every interface calls."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from monai.inferers import Inferer

from retina_monai.core.findings import Findings
from retina_monai.core.prediction import VESSELS, Prediction
from retina_monai.devices import select_device
from retina_monai.imaging.flags import check_result
from retina_monai.io.picture import Picture
from retina_monai.measure import Measurements, measure_vessels
from retina_monai.transforms.planes import Item


@dataclass(frozen=True, kw_only=True)
class Segmentation(Prediction):
    """`mask`, `probability` and `fov` are arrays in the image's own rows and columns."""

    picture: Picture
    um_per_px: float | None
    scores: np.ndarray  # bytes that index `levels`
    levels: np.ndarray

    @property
    def mask(self) -> np.ndarray:
        return self.layers[VESSELS]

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
        found = measure_vessels(self.mask, fov=self.fov, fov_diameter_px=self.field.diameter, um_per_px=self.um_per_px)
        return replace(found, note="; ".join(filter(None, [*self.quality.flags.values(), found.note])))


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
