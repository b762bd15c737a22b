"""Figures of a binary mask against a label."""

from dataclasses import dataclass

import numpy as np

from retina_monai.imaging.thinning import skeletonize

Figures = dict[str, np.ndarray]


@dataclass(frozen=True)
class Traced:
    """A boolean mask, with the flat indices of its centreline."""

    mask: np.ndarray
    centreline: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray) -> "Traced":
        """Thinned as by scikit-image, as clDice is in the literature."""
        return cls(mask, np.flatnonzero(skeletonize(mask)))


def count_overlap(found: Traced, truth: Traced, region: np.ndarray | None = None) -> np.ndarray:
    """TP, FP, FN and TN; then, for each mask's centreline, its pixels that lie on the other mask and all of them."""
    marked, true = (found.mask, truth.mask) if region is None else (found.mask & region, truth.mask & region)
    hits, marked_count, true_count = map(np.count_nonzero, (marked & true, marked, true))
    pixels = marked.size if region is None else np.count_nonzero(region)
    counts = [hits, marked_count - hits, true_count - hits, pixels - marked_count - true_count + hits]
    for line, own, other in ((found.centreline, marked, true), (truth.centreline, true, marked)):
        counts += [np.count_nonzero(other.take(line)), np.count_nonzero(own.take(line))]
    return np.array(counts, np.int64)


def overlap_figures(counts: np.ndarray) -> Figures:
    """From `count_overlap`'s counts, along the last axis."""
    # As floats, since the products in MCC pass 64 bits on a single photograph.
    tp, fp, fn, tn, found_on_truth, found_line, truth_on_found, truth_line = np.moveaxis(counts.astype(float), -1, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        line_precision, line_sensitivity = found_on_truth / found_line, truth_on_found / truth_line
        cldice = 2 / (1 / line_precision + 1 / line_sensitivity)
        return {
            "dice": 2 * tp / (2 * tp + fp + fn),
            "accuracy": (tp + tn) / (tp + fp + fn + tn),
            "sensitivity": tp / (tp + fn),
            "specificity": tn / (tn + fp),
            "precision": tp / (tp + fp),
            "iou": tp / (tp + fp + fn),
            "mcc": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
            "kappa": 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
            # An empty mask must score 0 as it does in Dice, and not drop out of a mean.
            "cldice": np.where((line_precision == 0) | (line_sensitivity == 0), 0.0, cldice),
        }
