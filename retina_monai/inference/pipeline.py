"""The steps that every bundle's inference shares."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from monai.inferers import Inferer

from retina_monai.devices import select_device
from retina_monai.inference import batching
from retina_monai.transforms.planes import Item, as_array


class Pipeline:
    """Runs a config's parts in three steps. It holds no state, so threads can share it.

    On CUDA, the threads' calls of the network are gathered into batches. All else stays on the CPU.
    """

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
        self.inferer_device = self.device
        if batching.is_batched(self.device):
            self.network, self.inferer_device = batching.Batcher(network, self.device), torch.device("cpu")

    def prepare(self, item: Item) -> Item:
        """Read the photograph, and bring it to the network's scale and range."""
        prepared = self.preprocessing(item)
        return {**prepared, "image": as_array(prepared["image"])}

    def forward(self, images: np.ndarray | torch.Tensor) -> torch.Tensor:
        """The logits of a batch of prepared images: (batch, channels, rows, columns), with any number of channels."""
        with torch.inference_mode():
            inputs = torch.as_tensor(images, dtype=torch.float32, device=self.inferer_device)
            return self.inferer(inputs, self.network).float()

    def restore(self, prepared: Item, logits: torch.Tensor) -> Item:
        """Turn one image's logits into what they show."""
        return self.postprocessing({**prepared, "pred": logits})

    def predict(self, item: Item) -> Item:
        prepared = self.prepare(item)
        return self.restore(prepared, self.forward(prepared["image"][None])[0])
