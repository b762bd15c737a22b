"""A network of which only the first output channel counts."""

from typing import Any

import torch
from torch import nn


class FirstChannel(nn.Module):
    """Its weights are those of `network`, under the same names."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return self.network(image)[:, :1]

    def state_dict(self, *arguments: Any, **options: Any) -> Any:  # type: ignore[override]
        return self.network.state_dict(*arguments, **options)

    def load_state_dict(self, *arguments: Any, **options: Any) -> Any:
        return self.network.load_state_dict(*arguments, **options)
