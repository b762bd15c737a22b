"""The segmentation loss of all three bundles."""

import torch
from torch import nn


class VesselLoss(nn.Module):
    """bce * weighted cross-entropy + dice * Dice loss + focal * focal loss, over the whole batch.

    Args:
        beta: the weight of vessel pixels in the cross-entropy; background has 1.
        gamma: the focal loss's exponent.
        smooth: added above and below in the Dice ratio.
    """

    def __init__(
        self, *, bce: float = 1, dice: float = 1, focal: float = 0, beta: float = 1, gamma: float = 2, smooth: float = 1
    ) -> None:
        super().__init__()
        self.bce, self.dice, self.focal = bce, dice, focal
        self.beta, self.gamma, self.smooth = beta, gamma, smooth

    def forward(self, logits: torch.Tensor, label: torch.Tensor, weight: torch.Tensor | None = None) -> torch.Tensor:
        """`weight` scales each pixel's cross-entropy and focal term. Where it is 0, a pixel counts for nothing."""
        weight = torch.ones_like(label) if weight is None else weight
        probability = logits.sigmoid()
        missed = label * nn.functional.softplus(-logits)  # -y log(p)
        invented = (1 - label) * nn.functional.softplus(logits)  # -(1 - y) log(1 - p)
        pixels = self.bce * (self.beta * missed + invented)
        if self.focal:
            pixels = pixels + self.focal * (
                (1 - probability) ** self.gamma * missed + probability**self.gamma * invented
            )
        found, true = probability * (weight > 0), label * (weight > 0)
        overlap = (2 * (found * true).sum() + self.smooth) / (found.sum() + true.sum() + self.smooth)
        return (weight * pixels).mean() + self.dice * (1 - overlap)
