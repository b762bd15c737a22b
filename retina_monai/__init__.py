"""Retinal vessel segmentation and measurement, as MONAI bundles."""

__version__ = "0.1.0"
