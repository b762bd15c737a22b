"""Scoring the network as it learns, and keeping its best weights."""

from typing import Any

import numpy as np
import torch
from ignite.engine import Events

from retina_monai import processes
from retina_monai.errors import InputError
from retina_monai.inference.segmenter import Segmenter
from retina_monai.networks.weights import copy_weights
from retina_monai.training.trainer import RetinaTrainer
from retina_monai.transforms.planes import Item


class Validation:
    """Mean Dice over the validation images, at each label's own resolution, after every epoch.

    With `score_start`, the starting weights are scored too, and stay the best until they are beaten.
    """

    def __init__(self, *, segmenter: Segmenter, data: list[Item], score_start: bool) -> None:
        self.segmenter, self.data, self.score_start = segmenter, data, score_start
        self.before: float | None = None
        self.best, self.best_step = -1.0, 0
        self.best_weights: dict[str, torch.Tensor] = {}

    def attach(self, trainer: RetinaTrainer) -> None:
        trainer.stateful["validation"] = self
        if processes.rank() == 0:
            trainer.add_event_handler(Events.STARTED, self._score_start)
            trainer.add_event_handler(Events.EPOCH_COMPLETED, self._validate)

    def _score_start(self, trainer: RetinaTrainer) -> None:
        if self.score_start and self.before is None:
            self._validate(trainer)
            self.before = self.best

    def _validate(self, trainer: RetinaTrainer) -> None:
        if not all(weight.isfinite().all() for weight in trainer.module.parameters()):
            raise InputError("training diverged; lower the learning_rate")
        trainer.module.eval()
        scores = []
        for item in self.data:
            trainer.state.sample = self.segmenter.predict(item)
            scores.append(_dice(trainer.state.sample))
        trainer.state.metrics["dice"] = score = float(np.mean(scores))
        if score > self.best:
            self.best, self.best_step, self.best_weights = score, trainer.budget.steps, copy_weights(trainer.module)

    def state_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("before", "best", "best_step", "best_weights")}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)


def _dice(item: Item) -> float:
    found, truth = np.packbits(item["pred"]), item["truth"]
    if item["scored"] is not None:
        found, truth = found & item["scored"], truth & item["scored"]
    hits, found_count, true_count = (np.count_nonzero(np.unpackbits(bits)) for bits in (found & truth, found, truth))
    return 2 * int(hits) / max(int(found_count + true_count), 1)
