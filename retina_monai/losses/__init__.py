"""Losses on logits."""

from retina_monai.losses.adversarial import AdversarialLoss
from retina_monai.losses.anatomy import AnatomyLoss
from retina_monai.losses.segmentation import VesselLoss
from retina_monai.losses.weighted import weighted

__all__ = ["AdversarialLoss", "AnatomyLoss", "VesselLoss", "weighted"]
