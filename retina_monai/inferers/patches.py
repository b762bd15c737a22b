"""Small overlapping windows, for a network that pools over its window and so must see what it was trained on."""

from collections.abc import Callable
from typing import Any

import torch
from monai.inferers import SlidingWindowInferer

from retina_monai.logits import vessel_logits

NO_VESSEL = -20.0


class PatchInferer(SlidingWindowInferer):
    """MONAI's Gaussian sliding window, in batches, without the windows that lie outside the retina."""

    def __init__(self, *, window: int, overlap: float = 0.25, batch_size: int = 8) -> None:
        super().__init__((window, window), batch_size, overlap, mode="gaussian", cache_roi_weight_map=True)

    def __call__(self, inputs: torch.Tensor, network: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        def on_retina(windows: torch.Tensor) -> torch.Tensor:
            logits = torch.full_like(windows[:, :1], NO_VESSEL)
            if (inside := windows.flatten(1).any(1)).any():  # normalisation leaves 0 outside the field of view
                logits[inside] = vessel_logits(network(windows[inside])).to(logits.dtype)
            return logits

        return super().__call__(inputs, on_retina)
