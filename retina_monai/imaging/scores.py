"""A network's logits as bytes, so that full-size maps are never floats."""

import cv2
import numpy as np

LEVELS_PER_LOGIT = 12
FIRST_VESSEL_LEVEL = 128


def _logit(probability: float) -> float:
    return float(np.log(probability / (1 - probability)))


def quantise(logits: np.ndarray, threshold: float) -> np.ndarray:
    """The threshold falls exactly between levels 127 and 128, so the mask loses nothing."""
    middle = FIRST_VESSEL_LEVEL - 0.5 - LEVELS_PER_LOGIT * _logit(threshold)
    return cv2.addWeighted(logits, LEVELS_PER_LOGIT, logits, 0, middle, dtype=cv2.CV_8U)


def probabilities(threshold: float) -> np.ndarray:
    """The probability that each level stands for. Level 0, as outside the field of view, is none."""
    logits = (np.arange(256) - FIRST_VESSEL_LEVEL + 0.5) / LEVELS_PER_LOGIT + _logit(threshold)
    return np.where(np.arange(256) > 0, 1 / (1 + np.exp(-logits)), 0).astype(np.float32)
