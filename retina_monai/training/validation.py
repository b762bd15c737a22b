"""Scoring the network as it learns, and keeping its best weights."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import cv2
import numpy as np
import torch
from ignite.engine import Events

from retina_monai import processes
from retina_monai.errors import InputError
from retina_monai.inference import batching
from retina_monai.inference.pipeline import Pipeline
from retina_monai.networks.weights import copy_weights
from retina_monai.training.trainer import RetinaTrainer
from retina_monai.transforms.planes import Item


class Validation:
    """Mean Dice over the validation images, at each label's own resolution, after every epoch.

    With `score_start`, the starting weights are scored too, and stay the best until they are beaten.
    """

    def __init__(self, *, segmenter: Pipeline, data: list[Item], score_start: bool) -> None:
        self.segmenter, self.data, self.score_start = segmenter, data, score_start
        self.before: float | None = None
        self.best, self.best_step = -1.0, 0
        self.best_weights: dict[str, torch.Tensor] = {}

    def attach(self, trainer: RetinaTrainer) -> None:
        trainer.stateful["validation"] = self
        if processes.rank() == 0:
            trainer.add_event_handler(Events.STARTED, self._score_start)
            trainer.add_event_handler(Events.EPOCH_COMPLETED, self._validate)

    def score(self) -> tuple[float, Item]:
        """With the network as it stands. Also gives the last image's prediction."""
        scores = []
        with self._scored() as results:
            for result in results:
                scores.append(result[0])
        return float(np.mean(scores)), result[1]

    def _scored(self) -> AbstractContextManager[Iterator[tuple[float, Item]]]:
        """Threads keep a GPU busy. On a CPU the network has every core already."""

        def scored(item: Item) -> tuple[float, Item]:
            return self._dice(predicted := self.segmenter.predict(item)), predicted

        if batching.is_batched(self.segmenter.device):
            return batching.segmenting(scored, self.data, self.segmenter.device)
        return nullcontext(map(scored, self.data))

    def _score_start(self, trainer: RetinaTrainer) -> None:
        if self.score_start and self.before is None:
            self._validate(trainer)
            self.before = self.best

    def _validate(self, trainer: RetinaTrainer) -> None:
        if not all(weight.isfinite().all() for weight in trainer.module.parameters()):
            raise InputError("training diverged; lower the learning_rate")
        trainer.module.eval()
        score, last = self.score()
        trainer.state.metrics["dice"], trainer.state.sample = score, self._picture(last)
        if score > self.best:
            self.best, self.best_step, self.best_weights = score, trainer.budget.steps, copy_weights(trainer.module)

    def state_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("before", "best", "best_step", "best_weights")}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def _dice(self, item: Item) -> float:
        found, truth = np.packbits(item["pred"]), item["truth"]
        if item["scored"] is not None:
            found, truth = found & item["scored"], truth & item["scored"]
        return dice(np.unpackbits(found), np.unpackbits(truth))

    def _picture(self, item: Item) -> np.ndarray:
        """The image beside its label and its mask."""
        mask = item["geometry"].to_working(item["pred"][0].view(np.uint8) * 255)
        return side_by_side(item["image"][0], item["label"][0], mask)


def dice(found: np.ndarray, truth: np.ndarray) -> float:
    hits, found_count, true_count = (int(np.count_nonzero(mask)) for mask in (found & truth, found, truth))
    return 2 * hits / max(found_count + true_count, 1)


def side_by_side(normalised: np.ndarray, *planes: np.ndarray) -> np.ndarray:
    image = np.clip(128 + 40 * normalised / (normalised.std() + 1e-6), 0, 255).astype(np.uint8)
    return cv2.pyrDown(np.hstack([image, *planes]))
