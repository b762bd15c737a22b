"""Whether a photograph has colour to go by."""

import numpy as np

from retina_monai.core.field import FieldOfView, fill_outline

SAMPLES_ACROSS = 64
LEAST_SPREAD = 0.9  # grey levels; rounding and JPEG leave less than this in a grey or tinted photograph


def is_grey(rgb: np.ndarray, field: FieldOfView) -> bool:
    """True also for a red-free photograph saved in green or sepia: all its colours lie on one line."""
    step = max(1, int(min(field.diameter, *rgb.shape[:2]) / SAMPLES_ACROSS))
    samples = rgb[step // 2 :: step, step // 2 :: step]
    colours = samples[fill_outline(field.outline / step, samples.shape).view(bool)]
    return len(colours) < 2 or np.linalg.eigvalsh(np.cov(colours.T))[1] < LEAST_SPREAD**2
