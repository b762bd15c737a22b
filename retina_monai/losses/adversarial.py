"""MSR-GAN's adversarial losses: its equation 14 is cross-entropy, and 15 and 16 are least squares."""

import torch
from torch import nn

from retina_monai.errors import InputError


class AdversarialLoss:
    """On a discriminator's raw outputs, which are logits for `bce` and scores from 0 to 1 for `least_squares`."""

    def __init__(self, *, kind: str = "bce") -> None:
        if kind not in ("bce", "least_squares"):
            raise InputError(f"the adversarial loss must be bce or least_squares, not {kind!r}")
        self.kind = kind

    def generator(self, generated: torch.Tensor) -> torch.Tensor:
        return self._distance(generated, 1)

    def discriminator(self, real: torch.Tensor, generated: torch.Tensor) -> torch.Tensor:
        return self._distance(real, 1) + self._distance(generated, 0)

    def probability(self, outputs: torch.Tensor) -> torch.Tensor:
        """That a mask is real."""
        return outputs.sigmoid() if self.kind == "bce" else outputs.clamp(0, 1)

    def _distance(self, outputs: torch.Tensor, target: float) -> torch.Tensor:
        if self.kind == "bce":
            return nn.functional.binary_cross_entropy_with_logits(outputs, torch.full_like(outputs, target))
        return (outputs - target).square().mean() / 2
