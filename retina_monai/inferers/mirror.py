"""A mean over mirrored views, whose errors partly cancel."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from monai.inferers import Inferer


class MirrorInferer(Inferer):
    """Runs `inferer` with the mean of the network's logits over views, each given as the axes that it reverses."""

    def __init__(self, *, inferer: Inferer, views: Sequence[Sequence[int]]) -> None:
        self.inferer, self.views = inferer, views

    def __call__(self, inputs: torch.Tensor, network: Callable[..., Any], *args: Any, **kwargs: Any) -> torch.Tensor:
        def averaged(window: torch.Tensor) -> torch.Tensor:
            return torch.stack([network(window.flip(axes)).flip(axes) for axes in map(tuple, self.views)]).mean(0)

        return self.inferer(inputs, averaged)
