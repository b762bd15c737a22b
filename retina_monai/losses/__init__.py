"""Losses on logits."""

from retina_monai.losses.segmentation import VesselLoss

__all__ = ["VesselLoss"]
