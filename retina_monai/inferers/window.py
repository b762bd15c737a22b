"""One window where the image fits, and seamless tiles where it does not."""

from collections.abc import Callable
from typing import Any

import torch
from monai.inferers import Inferer, sliding_window_inference


class WindowInferer(Inferer):
    """Sliding-window inference for a fully convolutional network, with the result that one window would give.

    Args:
        stride: the network's coarsest cell. Images are padded to it, and windows start on it.
        margin: how far the network sees, a multiple of `stride`. That much of a window's edge is not used.
        max_window: the longest side of a window, a multiple of `stride`, which bounds the memory.
    """

    def __init__(self, *, stride: int, margin: int, max_window: int = 1536) -> None:
        if margin % stride or max_window % stride or max_window <= 2 * margin:
            raise ValueError("margin and max_window must be multiples of stride, and a window wider than its margins")
        self.stride, self.margin, self.max_window = stride, margin, max_window

    def __call__(self, inputs: torch.Tensor, network: Callable[..., Any], *args: Any, **kwargs: Any) -> torch.Tensor:
        height, width = inputs.shape[-2:]
        padded = torch.nn.functional.pad(inputs, (0, -width % self.stride, 0, -height % self.stride))
        outputs = network(padded) if max(height, width) <= self.max_window else self._tiled(padded, network)
        return outputs[..., :height, :width]

    def _tiled(self, inputs: torch.Tensor, network: Callable[..., Any]) -> Any:
        window = tuple(min(side, self.max_window) for side in inputs.shape[-2:])
        # A margin counts only at the image's own edge, where no other window covers it.
        rows, columns = (torch.full((side,), 1e-6) for side in window)
        rows[self.margin : -self.margin] = columns[self.margin : -self.margin] = 1
        overlap = (2 * self.margin - 0.5) / self.max_window  # MONAI rounds the step down
        weights = torch.outer(rows, columns)[None, None]
        return sliding_window_inference(inputs, window, 1, network, overlap, roi_weight_map=weights)
