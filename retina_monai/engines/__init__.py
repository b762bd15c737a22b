"""Segmenting one image, a cohort, and training. Named as in MONAI."""
