"""One source's scores over all images, and two sources' compared."""

from functools import cached_property
from typing import Any

import numpy as np

from retina_monai.core.case import Case
from retina_monai.datasets import subjects_of
from retina_monai.evaluation.agreeing import Measured, agreements
from retina_monai.evaluation.scoring import REGIONS, Score
from retina_monai.metrics import bootstrap_intervals, coarsen, overlap_figures, paired_test, ranking_figures
from retina_monai.metrics.overlap import Figures
from retina_monai.metrics.ranking import LEVELS


class Pool:
    """Full histograms are summed as they come, so that an image leaves only some kilobytes behind."""

    def __init__(self) -> None:
        self.cases: list[Case] = []
        self.places: list[int] = []  # of those cases, among all that are scored
        self.overlaps: list[np.ndarray] = []
        self.measured: list[Measured] = []
        self.histogram = np.zeros((len(REGIONS), 2, LEVELS), np.int64)
        self.maps = 0
        self._rankings: list[Figures] = []
        self._coarse: list[np.ndarray] = []

    def add(self, place: int, case: Case, score: Score) -> None:
        self.places.append(place)
        self.cases.append(case)
        self.overlaps.append(score.overlap)
        self.measured.append(Measured(case, score.measured, score.measured_on_label))
        histogram = score.histogram
        self.maps += histogram is not None
        tp, fp, fn, tn = score.overlap.T[:4]
        if histogram is None and not (tp + fp).any():  # a blank map can't be told from an empty mask
            histogram = np.zeros_like(self.histogram)
            histogram[..., 0] = np.column_stack([tn, fn])
        if histogram is not None:
            self.histogram += histogram
            self._rankings.append(ranking_figures(histogram))
            self._coarse.append(coarsen(histogram).astype(np.uint32))

    @cached_property
    def subjects(self) -> list[str]:
        return subjects_of(self.cases)

    @property
    def has_probabilities(self) -> bool:
        return self.maps > 0 and len(self._rankings) == len(self.cases)

    def single_images(self) -> dict[str, Figures]:
        """For each region, each figure of each image."""
        figures = overlap_figures(np.array(self.overlaps))
        if self.has_probabilities:
            figures |= {name: np.array([one[name] for one in self._rankings]) for name in self._rankings[0]}
        return {region: {name: figures[name][:, place] for name in figures} for place, region in enumerate(REGIONS)}

    def summary(self) -> dict[str, Any]:
        pooled, intervals = {}, {}
        for place, region in enumerate(REGIONS):
            pooled[region], intervals[region] = self._pooled(place)
        means = {
            region: {name: _mean(values) for name, values in figures.items()}
            for region, figures in self.single_images().items()
        }
        sizes = {"images": len(self.cases), "subjects": len(set(self.subjects))}
        others = {"intervals": intervals, "mean_over_images": means, "agreement": agreements(self.measured)}
        return sizes | pooled | others

    def _pooled(self, place: int) -> tuple[Figures, Figures]:
        counts = np.array(self.overlaps)[:, place]
        figures = overlap_figures(counts.sum(axis=0))
        intervals = bootstrap_intervals(overlap_figures, counts, self.subjects)
        if self.has_probabilities:
            coarse = np.array([histogram[place] for histogram in self._coarse])
            figures |= ranking_figures(self.histogram[place])
            rough = ranking_figures(coarse.sum(axis=0))
            for name, limits in bootstrap_intervals(ranking_figures, coarse, self.subjects).items():
                intervals[name] = np.clip(limits + figures[name] - rough[name], 0, 1)  # centred on the exact one
        return figures, intervals


def compare(first: Pool, second: Pool) -> dict[str, Any]:
    """Paired tests of every figure that both have. The pools hold the same images in the same order."""
    ours, theirs = first.single_images(), second.single_images()
    return {
        region: {
            name: {
                "over_images": paired_test(values, theirs[region][name]),
                "over_subjects": paired_test(values, theirs[region][name], first.subjects),
            }
            for name, values in ours[region].items()
            if name in theirs[region]
        }
        for region in REGIONS
    }


def _mean(values: np.ndarray) -> float:
    defined = values[np.isfinite(values)]
    return float(defined.mean()) if len(defined) else np.nan
