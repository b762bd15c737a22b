"""The anatomy bundle's loss."""

import torch
from torch import nn

from retina_monai.anatomy.maps import ARTERY, DISC, FOVEA, MACULA


class AnatomyLoss(nn.Module):
    """A weighted sum over the four maps. Where `weight` is 0, a cell teaches that map nothing.

    Each has a cross-entropy. The disc and the fovea are small, so they also have a Dice loss, in a form that is
    least where the output equals a soft target.
    """

    def __init__(self, *, artery: float = 2, disc: float = 1, fovea: float = 0.4, macula: float = 1) -> None:
        super().__init__()
        self.shares = {ARTERY: artery, DISC: disc, FOVEA: fovea, MACULA: macula}

    def forward(self, logits: torch.Tensor, label: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        total = logits.new_zeros(())
        for index, maps in enumerate(
            zip(*(planes.unbind(1) for planes in (logits.contiguous(), label, weight)), strict=True)
        ):
            loss = _cross_entropy(*maps) + (_mismatch(*maps) if index in (DISC, FOVEA) else 0)
            total = total + self.shares[index] * loss
        return total


def _cross_entropy(logits: torch.Tensor, label: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    """The constant keeps a batch with few labelled cells from counting as much as a full one."""
    return (weight * (nn.functional.softplus(logits) - label * logits)).sum() / (weight.sum() + 1000)


def _mismatch(logits: torch.Tensor, label: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    found, true = logits.sigmoid() * weight, label * weight
    return (found - true).abs().sum() / (found.sum() + true.sum() + 500)
