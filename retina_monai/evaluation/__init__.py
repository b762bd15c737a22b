"""Scoring anyone's masks against a data set's labels. No torch."""

from retina_monai.evaluation.run import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
