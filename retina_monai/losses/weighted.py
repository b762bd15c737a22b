"""Training with a loss that knows nothing of pixel weights, such as MONAI's own."""

import inspect
from collections.abc import Callable

import torch
from torch import nn

Loss = Callable[..., torch.Tensor]
BACKGROUND = -30.0  # a logit at which no loss finds anything to add


def weighted(loss: Loss) -> Loss:
    """A loss of logits, label and weight. One that takes all three already comes back as it is."""
    for third in list(inspect.signature(getattr(loss, "forward", loss)).parameters.values())[2:3]:
        if "weight" in third.name or (third.default is third.empty and third.kind is third.POSITIONAL_OR_KEYWORD):
            return loss
    return WeightedLoss(loss)


class WeightedLoss(nn.Module):
    """The mean of `loss(logits, label)` over the maps, each of which is a yes or no of its own.

    A pixel's gradient is scaled by its weight. One of weight 0 is shown to the loss as background, rightly found.
    A loss with a softmax gets background and foreground. MONAI's Dice losses take logits for probabilities unless
    told otherwise, so those without an activation are given the sigmoid.
    """

    def __init__(self, loss: Loss) -> None:
        super().__init__()
        self.loss = loss
        parts = [vars(part) for part in loss.modules()] if isinstance(loss, nn.Module) else []
        has_softmax = any(part.get("softmax") or part.get("use_softmax") for part in parts)
        self.takes_background = has_softmax or isinstance(loss, nn.CrossEntropyLoss)
        for part in parts:
            if part.get("to_onehot_y"):
                part["to_onehot_y"] = False  # it would round thin vessels away, whose labels are grey
            if "sigmoid" in part and not (part.get("softmax") or part.get("other_act")):
                part["sigmoid"] = True

    def forward(self, logits: torch.Tensor, label: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        logits = torch.lerp(logits.detach(), logits, weight).masked_fill(weight <= 0, BACKGROUND)
        maps = zip(logits.split(1, 1), (label * (weight > 0)).split(1, 1), strict=True)
        return torch.stack([self._of_map(*pair) for pair in maps]).mean()

    def _of_map(self, logits: torch.Tensor, label: torch.Tensor) -> torch.Tensor:
        if self.takes_background:
            logits, label = torch.cat([-logits, logits], 1) / 2, torch.cat([1 - label, label], 1)
        return self.loss(logits, label).mean()
