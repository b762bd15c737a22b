"""ROC and precision-recall figures from a histogram of 16-bit scores: exact, and without sorting any pixels."""

import cv2
import numpy as np

from retina_monai.metrics.overlap import Figures

LEVELS = 2**16
EXACT_COUNT = 2**24  # OpenCV returns counts as float32
# About even in the logit, since a network's scores crowd at both ends.
_COARSE_STARTS = np.unique(np.append(0, LEVELS / (1 + np.exp(-np.linspace(-11, 11, 2048)))).astype(int))


def count_scores(scores: np.ndarray, truth: np.ndarray, region: np.ndarray | None = None) -> np.ndarray:
    """How many pixels of background (row 0) and of vessel (row 1) have each level of the uint16 `scores`."""
    everything = _histogram(scores, region)
    vessel = _histogram(scores, truth if region is None else truth & region)
    return np.stack([everything - vessel, vessel])


def _histogram(scores: np.ndarray, where: np.ndarray | None) -> np.ndarray:
    counts, step = np.zeros(LEVELS, np.int64), EXACT_COUNT // scores.shape[1]
    for rows in (slice(top, top + step) for top in range(0, len(scores), step)):
        mask = None if where is None else where[rows].view(np.uint8)
        counts += cv2.calcHist([scores[rows]], [0], mask, [LEVELS], [0, LEVELS]).ravel().astype(np.int64)
    return counts


def coarsen(histogram: np.ndarray) -> np.ndarray:
    """A histogram that is small enough to keep for every image and to resample."""
    return np.add.reduceat(histogram, _COARSE_STARTS, axis=-1)


def curves(histogram: np.ndarray) -> Figures:
    """The rates at each level that occurs, taken as the threshold, from the highest down."""
    occurs = histogram.reshape(-1, histogram.shape[-1]).any(axis=0)
    false, true = np.moveaxis(histogram[..., occurs][..., ::-1].cumsum(axis=-1, dtype=float), -2, 0)
    with np.errstate(invalid="ignore"):
        return {
            "false_positive_rate": false / false[..., -1:],
            "sensitivity": true / true[..., -1:],
            "precision": true / np.maximum(true + false, 1),
        }


def ranking_figures(histogram: np.ndarray) -> Figures:
    """`pr_auc` is average precision: trapezoids under a precision-recall curve would flatter it."""
    rates = curves(histogram)
    rise, run = (np.diff(rates[name], prepend=0) for name in ("sensitivity", "false_positive_rate"))
    return {
        "auc": (run * (rates["sensitivity"] - rise / 2)).sum(axis=-1),
        "pr_auc": (rise * rates["precision"]).sum(axis=-1),
    }
