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


def smoothed(scores: np.ndarray, enlargement: float, sigma: float) -> np.ndarray:
    """Under a Gaussian that grows with the photograph's enlargement, up to `sigma`. More would lose thin vessels."""
    if not (sigma := sigma * np.sqrt(np.clip(enlargement**2 - 1, 0, 1))):
        return scores
    # Unclipped, a sure background would narrow the vessels, and a sure vessel would widen itself.
    low, high = FIRST_VESSEL_LEVEL - 2 * LEVELS_PER_LOGIT, FIRST_VESSEL_LEVEL + 5 * LEVELS_PER_LOGIT // 2
    blurred = cv2.GaussianBlur(scores.clip(low, high), None, sigma)
    return cv2.copyTo(scores, ((blurred == low) | (blurred == high)).view(np.uint8), blurred)


def without_specks(scores: np.ndarray, smallest: float) -> np.ndarray:
    """With each detached piece of fewer than `smallest` pixels brought under the threshold."""
    if not smallest:
        return scores
    vessels = scores >= FIRST_VESSEL_LEVEL
    places = np.flatnonzero(vessels)
    pieces = cv2.connectedComponents(vessels.view(np.uint8))[1].take(places)
    specks = np.zeros(scores.shape, np.uint8)
    specks.put(places[np.bincount(pieces)[pieces] < smallest], 1)
    # Their edges go down too, and by a logit: cubic resizing would lift a ring just under the threshold over it.
    return cv2.min(scores, 255 - cv2.dilate(specks, None) * np.uint8(256 - FIRST_VESSEL_LEVEL + LEVELS_PER_LOGIT))
