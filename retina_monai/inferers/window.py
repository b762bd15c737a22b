"""One window where the image fits, and seamless tiles where it does not."""

from collections.abc import Callable
from itertools import product
from math import ceil
from typing import Any

import torch
from monai.inferers import Inferer


class WindowInferer(Inferer):
    """Sliding-window inference for a fully convolutional network, with the result that one window would give.

    The network may give any number of layers, on a grid that is coarser than the image's by a whole factor.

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
        padding = 0, -width % self.stride, 0, -height % self.stride
        padded = torch.nn.functional.pad(inputs, padding) if any(padding) else inputs
        outputs = network(padded) if max(height, width) <= self.max_window else self._tiled(padded, network)
        cell = padded.shape[-1] // outputs.shape[-1]
        return outputs[..., : ceil(height / cell), : ceil(width / cell)]

    def _tiled(self, inputs: torch.Tensor, network: Callable[..., Any]) -> torch.Tensor:
        """MONAI's sliding window blends its windows, which lets their edges show near the image's own."""
        outputs = None
        for (rows, top), (columns, left) in product(*map(self._windows, inputs.shape[-2:])):
            tile = network(inputs[..., rows, columns].contiguous())
            if outputs is None:
                cell = min(self.max_window, inputs.shape[-1]) // tile.shape[-1]
                outputs = tile.new_empty(*tile.shape[:2], *(side // cell for side in inputs.shape[-2:]))
            place = outputs[..., rows.start // cell : rows.stop // cell, columns.start // cell : columns.stop // cell]
            place[..., top // cell :, left // cell :] = tile[..., top // cell :, left // cell :]
        assert outputs is not None
        return outputs

    def _windows(self, side: int) -> list[tuple[slice, int]]:
        """Each window, and the margin to drop at its start. The next window overwrites the margin at its end."""
        starts = range(0, max(1, side - 2 * self.margin), self.max_window - 2 * self.margin)
        return [(slice(start, start + self.max_window), self.margin if start else 0) for start in starts]
