"""Trainers, their data and their handlers. Under `torchrun`, only the first process validates and writes."""

from retina_monai.training.anatomy import AnatomyData, AnatomyValidation
from retina_monai.training.budget import Budget
from retina_monai.training.data import PatchBatches, TrainingData
from retina_monai.training.evaluator import RetinaEvaluator
from retina_monai.training.gan import Equilibrium, GanTrainer
from retina_monai.training.monitor import ProgressBar, TensorBoard
from retina_monai.training.run import train
from retina_monai.training.trainer import RetinaTrainer
from retina_monai.training.validation import Validation

__all__ = [
    "AnatomyData",
    "AnatomyValidation",
    "Budget",
    "Equilibrium",
    "GanTrainer",
    "PatchBatches",
    "ProgressBar",
    "RetinaEvaluator",
    "RetinaTrainer",
    "TensorBoard",
    "TrainingData",
    "Validation",
    "train",
]
