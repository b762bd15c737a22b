"""The steps that every bundle's inference shares."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from monai.inferers import Inferer

from retina_monai.devices import select_device
from retina_monai.transforms.planes import Item


class Pipeline:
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
        """Turn one image's logits into what they show."""
        return self.postprocessing({**prepared, "pred": logits})

    def predict(self, item: Item) -> Item:
        prepared = self.prepare(item)
        return self.restore(prepared, self.forward(prepared["image"][None])[0])
