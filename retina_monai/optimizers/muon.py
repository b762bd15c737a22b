"""Muon for convolutions. PyTorch's own takes only matrices."""

from collections.abc import Iterable
from typing import Any

import torch

from retina_monai.devices import gains_from_bfloat16

NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


class ConvMuon(torch.optim.AdamW):
    """Kernels follow their orthogonalised momentum, at `lr`. Biases, norms, stem and head follow AdamW.

    Args:
        adam_share: AdamW's learning rate, as a share of `lr`.
    """

    def __init__(
        self, params: Iterable[torch.nn.Parameter], *, lr: float, weight_decay: float = 0.05, adam_share: float = 0.2
    ) -> None:
        kernels: list[torch.nn.Parameter] = []
        others: list[torch.nn.Parameter] = []
        for parameter in params:
            (kernels if parameter.ndim == 4 and min(parameter.shape[:2]) > 4 else others).append(parameter)
        groups: list[dict[str, Any]] = [{"params": kernels, "lr": lr, "weight_decay": weight_decay}, {"params": others}]
        super().__init__(groups, lr=adam_share * lr, betas=(0.9, 0.99), weight_decay=0, foreach=True)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[0]
        for kernel in (kernel for kernel in group["params"] if kernel.grad is not None):
            state = self.state[kernel]
            if not state:
                state.update(step=torch.zeros(()), momentum=torch.zeros_like(kernel))
            state["momentum"].lerp_(kernel.grad, 0.1)
            update = kernel.grad.lerp(state["momentum"], 0.9).permute(0, 2, 3, 1)
            update = orthogonalise(update.flatten(1)).view(update.shape).permute(0, 3, 1, 2)
            kernel.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=group["lr"])
            kernel.grad = None  # so that AdamW passes it over
        return super().step(closure)


def orthogonalise(matrix: torch.Tensor) -> torch.Tensor:
    """Bring every singular value near 1."""
    a, b, c = NEWTON_SCHULZ
    x = matrix.bfloat16() if gains_from_bfloat16(matrix.device) else matrix
    x = x / (x.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
