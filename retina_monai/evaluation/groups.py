"""Agreement within groups. A bias that all share cancels when groups are compared; one that differs misleads."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from retina_monai.core.case import Case
from retina_monai.core.columns import Row
from retina_monai.core.lazy import scipy
from retina_monai.datasets import subjects_of
from retina_monai.errors import InputError, listing
from retina_monai.evaluation.agreeing import Measured, agreements, values_of
from retina_monai.evaluation.scoring import PREDICTIONS
from retina_monai.evaluation.selection import Selection
from retina_monai.metrics.statistics import sum_by_subject

MOST_GROUPS = 20
FEWEST_SUBJECTS = 3  # in a group, for it to enter the test


class Groups:
    """By a column of the data set's table or, failing that, of the predictions' `results.csv`."""

    def __init__(self, column: str, selections: Iterable[Selection]) -> None:
        rows: dict[int, Row] = {}
        for selection in selections:
            for case, prediction in zip(selection.cases, selection.predictions.get(PREDICTIONS, []), strict=True):
                rows[id(case)] = rows.get(id(case), {}) | prediction.row | dict(case.cells or {})
        names = {name.casefold(): name for row in rows.values() for name in row}
        if column.casefold() not in names:
            others = f"; there are {listing([*names.values()], 30)}" if names else ""
            raise InputError(f"neither the data set's table nor the predictions' has a column '{column}'{others}")
        self.column = names[column.casefold()]
        self._of = {key: "" if row.get(self.column) is None else str(row[self.column]) for key, row in rows.items()}
        self.sizes = dict(sorted(Counter(filter(None, self._of.values())).items()))
        if not 0 < len(self.sizes) <= MOST_GROUPS:
            raise InputError(f"'{self.column}' has {len(self.sizes)} values, and groups need 1 to {MOST_GROUPS}")

    def of(self, case: Case) -> str:
        return self._of[id(case)]

    def summary(self, parts: Iterable[Sequence[Measured]]) -> dict[str, Any]:
        """`parts` are the predictions' images for the vessels' measurements, and for the anatomy's."""
        groups: dict[str, Any] = {name: {"images": size, "agreement": {}} for name, size in self.sizes.items()}
        tests: dict[str, float | None] = {}
        for images in parts:
            members = {name: [one for one in images if self.of(one.case) == name] for name in groups}
            for name, its in members.items():
                groups[name]["agreement"] |= agreements(its)
            errors = [_errors_by_subject(its) for its in members.values() if its]
            tests |= {name: _same_bias([one.get(name, np.zeros(0)) for one in errors]) for name in values_of(images)}
        ungrouped = len(self._of) - sum(self.sizes.values())
        return {"column": self.column, "groups": groups, "without_group": ungrouped, "p_same_bias": tests}


def _errors_by_subject(images: Sequence[Measured]) -> dict[str, np.ndarray]:
    subjects, errors = np.array(subjects_of([one.case for one in images])), {}
    for name, values in values_of(images).items():
        has = np.isfinite(values).all(axis=1)
        owners, error = subjects[has].tolist(), values[has, 0] - values[has, 1]
        errors[name] = sum_by_subject(error, owners) / sum_by_subject(np.ones(len(owners)), owners)
    return errors


def _same_bias(errors: list[np.ndarray]) -> float | None:
    """Alexander and Govern's test of equal means, which doesn't take the groups' spreads to be equal."""
    errors = [group for group in errors if len(group) >= FEWEST_SUBJECTS]
    if len(errors) < 2 or any(np.ptp(group) <= 1e-9 * abs(group).max() for group in errors):
        return None
    return float(scipy.stats.alexandergovern(*errors).pvalue)
