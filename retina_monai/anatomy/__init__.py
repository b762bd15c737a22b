"""Arteries, veins, the optic disc and the fovea, from a network's maps or from masks. No torch."""

from retina_monai.anatomy.division import redivide
from retina_monai.anatomy.landmarks import COLUMNS, METHODS, describe_landmarks

__all__ = ["COLUMNS", "METHODS", "describe_landmarks", "redivide"]
