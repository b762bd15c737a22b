"""Losses on logits."""

from retina_monai.losses.adversarial import AdversarialLoss
from retina_monai.losses.anatomy import AnatomyLoss
from retina_monai.losses.segmentation import VesselLoss

__all__ = ["AdversarialLoss", "AnatomyLoss", "VesselLoss"]
