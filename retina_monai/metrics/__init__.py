"""Scores of a segmentation, from counts that add up over images. No torch.

An image is reduced once to `count_overlap` and `count_scores`. Pooling is then a sum, and a bootstrap a product of
matrices. A figure that the counts do not define is NaN.
"""

from retina_monai.metrics.overlap import Traced, count_overlap, overlap_figures
from retina_monai.metrics.ranking import coarsen, count_scores, curves, ranking_figures
from retina_monai.metrics.statistics import bootstrap_intervals, paired_test

__all__ = [
    "Traced",
    "bootstrap_intervals",
    "coarsen",
    "count_overlap",
    "count_scores",
    "curves",
    "overlap_figures",
    "paired_test",
    "ranking_figures",
]
