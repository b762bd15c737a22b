"""Muon for convolutions. PyTorch's own takes only matrices."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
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
        if kernels := [kernel for kernel in group["params"] if kernel.grad is not None]:
            gradients = [kernel.grad for kernel in kernels]
            momenta = [self._momentum(kernel) for kernel in kernels]
            torch._foreach_lerp_(momenta, gradients, 0.1)
            updates = orthogonalised_kernels(torch._foreach_lerp(gradients, momenta, 0.9), padded=not kernels[0].is_cpu)
            torch._foreach_mul_(kernels, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_sub_(kernels, updates, alpha=group["lr"])
        for kernel in kernels:
            kernel.grad = None  # so that AdamW passes it over
        return super().step(closure)

    def _momentum(self, kernel: torch.Tensor) -> torch.Tensor:
        if not (state := self.state[kernel]):
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(kernel))
        return state["momentum"]


def orthogonalised_kernels(kernels: Sequence[torch.Tensor], *, padded: bool) -> list[torch.Tensor]:
    """Those of one shape go as one batch, as starting so small a product takes longer than working it out.

    Args:
        padded: so do all with as many filters, filled up with zeros, which change nothing and cost a GPU nothing.
    """
    alike, done = defaultdict(list), dict[int, torch.Tensor]()
    for number, kernel in enumerate(kernels):
        alike[len(kernel) if padded else kernel.shape].append(number)
    for numbers in alike.values():
        members = [kernels[number].permute(0, 2, 3, 1) for number in numbers]
        widths = [member.shape[1:].numel() for member in members]
        batch = members[0].new_zeros(len(members), len(members[0]), max(widths))
        views = [
            matrix[:, :width].view_as(member) for matrix, width, member in zip(batch, widths, members, strict=True)
        ]
        torch._foreach_copy_(views, members)
        batch.copy_(orthogonalise(batch))
        done.update(zip(numbers, views, strict=True))
    return [done[number].permute(0, 3, 1, 2) for number in range(len(kernels))]


def orthogonalise(matrices: torch.Tensor) -> torch.Tensor:
    """Bring every singular value of a batch of matrices near 1."""
    a, b, c = NEWTON_SCHULZ
    x = matrices.bfloat16() if gains_from_bfloat16(matrices.device) else matrices
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
