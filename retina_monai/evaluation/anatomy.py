"""The anatomy's part of an evaluation."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from retina_monai.core.case import Case
from retina_monai.core.columns import Row
from retina_monai.core.threads import map_in_threads
from retina_monai.datasets import subjects_of
from retina_monai.errors import listing
from retina_monai.evaluation.agreeing import agreements
from retina_monai.evaluation.anatomy_files import offered
from retina_monai.evaluation.anatomy_measuring import measure_anatomy
from retina_monai.evaluation.anatomy_scoring import Tally, tally
from retina_monai.evaluation.notes import NAMED, about_the_makers, about_the_subjects
from retina_monai.evaluation.scoring import AGAINST, MOST_THREADS, PREDICTIONS
from retina_monai.evaluation.selection import Selection
from retina_monai.metrics import bootstrap_intervals, paired_test
from retina_monai.report.evaluation import ANATOMY_TITLES


class AnatomyScores:
    """Creating it scores the selection. Each figure is over the images whose labels allow it."""

    def __init__(self, selection: Selection) -> None:
        self.selection, self.subjects = selection, np.array(subjects_of(selection.cases))
        self.tallies = {source: self._score(source) for source in selection.predictions}
        self.measured = measure_anatomy(selection)

    def _score(self, source: str) -> list[Tally]:
        pairs = list(zip(self.selection.cases, self.selection.predictions[source], strict=True))
        names = offered(self.selection.predictions[source])
        return list(map_in_threads(lambda pair: tally(*pair, names), pairs, "Scoring the anatomy", MOST_THREADS))

    def summary(self, folders: dict[str, Path]) -> dict[str, Any]:
        parts = {source: self._pooled(source) for source in self.tallies}
        for source, part in parts.items():
            part["agreement"] = agreements(self.measured.get(source, []))
        return parts[PREDICTIONS] | {
            "notes": list(self._notes(folders)),
            "split": self.selection.split,
            "left_out": self.selection.account_of_left_out(),
            AGAINST: parts.get(AGAINST),
            "paired_test": self._compare() if AGAINST in parts else None,
        }

    def rows(self) -> list[tuple[Case, Row]]:
        rows: list[Row] = [{} for _ in self.selection.cases]
        for source in self.tallies:
            for name, fractions in self._fractions(source).items():
                for row, value in zip(rows, _ratio(fractions), strict=True):
                    row[name if source == PREDICTIONS else f"{source}_{name}"] = value
        return list(zip(self.selection.cases, rows, strict=True))

    def _notes(self, folders: dict[str, Path]) -> Iterator[str]:
        yield from about_the_subjects(self.selection)
        for source, folder in folders.items():
            if (predictions := self.selection.predictions.get(source)) is None:
                yield f"{folder} has no anatomy to compare with."
                continue
            lead = f"{folder}: " if len(folders) > 1 else ""
            yield from (lead + note for note in about_the_makers(self.selection.cases, predictions))
            most = max((len(one.layers) for one in predictions), default=0)
            if fewer := [one.stem for one in predictions if len(one.layers) < most]:
                yield f"{lead}A missing mask counts as empty, for: {listing(fewer, NAMED)}."

    def _fractions(self, source: str) -> dict[str, np.ndarray]:
        """For each figure, every case's numerator and denominator, or NaN."""
        tallies = self.tallies[source]
        names = [name for name in ANATOMY_TITLES if any(name in one for one in tallies)]
        return {name: np.array([one.get(name, (np.nan, np.nan)) for one in tallies], float) for name in names}

    def _pooled(self, source: str) -> dict[str, Any]:
        figures, intervals, counts = {}, {}, {}
        for name, fractions in self._fractions(source).items():
            has = np.isfinite(fractions[:, 1])
            figures[name], counts[name] = _ratio(fractions[has].sum(axis=0)), has.sum()
            intervals[name] = bootstrap_intervals(lambda sums: {"": _ratio(sums)}, fractions[has], self.subjects[has])[
                ""
            ]
        scored = np.array(list(map(bool, self.tallies[source])), bool)
        sizes = {"images": scored.sum(), "subjects": len(set(self.subjects[scored]))}
        return sizes | figures | {"intervals": intervals, "images_of": counts, "runs": self.selection.runs(source)}

    def _compare(self) -> dict[str, Any]:
        ours, theirs = self._fractions(PREDICTIONS), self._fractions(AGAINST)
        pairs = {name: (_ratio(ours[name]), _ratio(theirs[name])) for name in ours if name in theirs}
        return {
            name: {"over_images": paired_test(*pair), "over_subjects": paired_test(*pair, self.subjects.tolist())}
            for name, pair in pairs.items()
        }


def _ratio(fractions: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return fractions[..., 0] / fractions[..., 1]
