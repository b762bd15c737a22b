"""The one path from a photograph to its vessels, which every interface calls."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from monai.inferers import Inferer

from retina_monai.core.prediction import VESSELS
from retina_monai.devices import select_device
from retina_monai.imaging.flags import check_result
from retina_monai.inference.segmentation import Segmentation
from retina_monai.transforms.planes import Item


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
