"""The validation as an evaluator of MONAI's, which federated training asks for."""

from collections.abc import Sequence
from typing import Any

import torch
from monai.engines import SupervisedEvaluator

from retina_monai.errors import InputError
from retina_monai.training.validation import Validation


class RetinaEvaluator(SupervisedEvaluator):
    """Scores whatever weights `network` holds. The result is `state.metrics["dice"]`."""

    def __init__(self, *, validation: Validation, network: torch.nn.Module, val_handlers: Sequence[Any] = ()) -> None:
        self.validation, device = validation, validation.segmenter.device
        super().__init__(device, [None], network.to(device), val_handlers=val_handlers, decollate=False)
        self.logger.setLevel("CRITICAL")

    def _iteration(self, engine: Any, batchdata: Any) -> dict[str, float]:
        if not self.validation.data:
            raise InputError("give a dataset_dir to evaluate on")
        self.network.eval()
        self.state.metrics["dice"] = self.validation.score()[0]
        return self.state.metrics
