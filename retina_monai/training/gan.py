"""Training a generator and a discriminator in turn."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from retina_monai import processes
from retina_monai.losses import AdversarialLoss
from retina_monai.training.trainer import Batch, RetinaTrainer, descend

logger = logging.getLogger(__name__)


class Equilibrium:
    """The paper's stopping rule: the discriminator gives real and generated masks the same probability.

    An untrained one does that too. So the mean probabilities must stay within `tolerance` for `patience` steps in
    a row, after `warm_up` steps.
    """

    def __init__(self, *, warm_up: int, tolerance: float, patience: int) -> None:
        self.warm_up, self.tolerance, self.patience = warm_up, tolerance, patience
        self.streak: int | torch.Tensor = 0
        self._earliest = warm_up + patience - 1

    def is_reached(self, step: int, gap: float | torch.Tensor) -> bool:
        """The streak stays on the gap's device until it could be long enough, as reading it waits for that device."""
        self.streak = (self.streak + 1) * (torch.as_tensor(gap).abs() < self.tolerance) if step >= self.warm_up else 0
        if step < self._earliest:
            return False
        self._earliest = step + int(processes.largest(self.patience - int(self.streak)))
        return self._earliest <= step

    def state_dict(self) -> dict[str, int]:
        return {"streak": int(self.streak)}

    def load_state_dict(self, state: dict[str, int]) -> None:
        self.streak = state["streak"]


class GanTrainer(RetinaTrainer):
    """`network` is the generator. With an `adversarial_weight` of zero, this is its plain supervised training.

    Args:
        conditional: the discriminator sees the image beside the mask.
    """

    def __init__(
        self,
        *,
        discriminator: torch.nn.Module,
        discriminator_optimizer: torch.optim.Optimizer,
        adversarial_loss: AdversarialLoss,
        adversarial_weight: float,
        conditional: bool = False,
        stopping_rule: Equilibrium | None = None,
        **trainer: Any,
    ) -> None:
        super().__init__(**trainer)
        self.discriminator, self.learning_discriminator = discriminator, self._on_device(discriminator)
        self.discriminator_optimizer, self.stopping_rule = discriminator_optimizer, stopping_rule
        self.adversarial_loss, self.adversarial_weight = adversarial_loss, adversarial_weight
        self.conditional = conditional
        self.optimizers.append(discriminator_optimizer)
        self.stateful |= {"discriminator": discriminator, "discriminator_optimizer": discriminator_optimizer}
        if stopping_rule:
            self.stateful["stopping_rule"] = stopping_rule

    def step(self, batch: Batch) -> dict[str, torch.Tensor]:
        if not self.adversarial_weight:
            return super().step(batch)
        logits = self.logits(batch)
        real, generated = (self._shown(mask, batch) for mask in (batch["label"], logits.sigmoid()))
        losses = self.discriminator_step(real, generated.detach())
        with frozen(self.discriminator):
            losses["adversarial"] = self.adversarial_loss.generator(self.forward(self.discriminator, generated))
            losses["loss"] = self.loss_function(logits, batch["label"], batch["weight"])
            descend(self.optimizer, losses["loss"] + self.adversarial_weight * losses["adversarial"])
        if self.stopping_rule and self.stopping_rule.is_reached(self.budget.steps, losses["gap"].detach()):
            logger.info("The discriminator can no longer tell generated masks from real ones, so training stops.")
            self.budget.stopped = True
        return losses

    def discriminator_step(self, real: torch.Tensor, generated: torch.Tensor) -> dict[str, torch.Tensor]:
        # One batch of both kinds, or batch norm alone would tell them apart.
        outputs = self.forward(self.learning_discriminator, torch.cat([real, generated])).chunk(2)
        loss = self.adversarial_loss.discriminator(*outputs)
        descend(self.discriminator_optimizer, loss)
        on_real, on_generated = (self.adversarial_loss.probability(half).mean() for half in outputs)
        return {"discriminator": loss, "gap": on_real - on_generated}

    def _shown(self, mask: torch.Tensor, batch: Batch) -> torch.Tensor:
        mask = mask * (batch["weight"] > 0)  # where nothing is labelled, nothing is judged
        return torch.cat([mask, batch["image"]], 1) if self.conditional else mask


@contextmanager
def frozen(network: torch.nn.Module) -> Iterator[None]:
    """Neither weights nor batch-norm statistics move. Gradients still pass through to the inputs."""
    network.eval().requires_grad_(False)
    try:
        yield
    finally:
        network.train().requires_grad_(True)
