"""Each group's figures, and the differences between groups."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from retina_monai.core.columns import Row
from retina_monai.measure import EYE_COLUMNS, KEY_COLUMNS
from retina_monai.study.participants import Participants
from retina_monai.study.statistics import Difference, compare, describe, holm

KEY, FURTHER = "key", "further"

Samples = dict[str, np.ndarray]  # by group: a value or NaN for each subject, in one order


def samples(people: Participants, column: int, groups: list[str]) -> Samples:
    table, has_group = np.full((len(groups), people.subjects.max() + 1), np.nan), people.groups >= 0
    table[people.groups[has_group], people.subjects[has_group]] = people.values[has_group, column]
    return dict(zip(groups, table, strict=True))


def pairs(by_group: Samples) -> Iterator[tuple[str, str, Difference]]:
    for reference, group in combinations(by_group, 2):
        yield group, reference, compare(by_group[group], by_group[reference])


def group_rows(measured: dict[str, Samples]) -> list[Row]:
    return [
        {"measurement": name, "unit": EYE_COLUMNS[name].unit, "group": group} | describe(values)
        for name, by_group in measured.items()
        for group, values in by_group.items()
    ]


def difference_rows(measured: dict[str, Samples]) -> list[Row]:
    """The key measurements are a family of their own, so that a hundred further ones don't cost them their power."""
    rows: list[Row] = []
    for name, by_group in measured.items():
        for group, reference, found in pairs(by_group):
            row = {"measurement": name, "unit": EYE_COLUMNS[name].unit, "group": group, "reference": reference}
            family = KEY if name in KEY_COLUMNS else FURTHER
            rows.append(row | vars(found) | {"p_holm": None, "family": family})
            rows[-1]["note"] = rows[-1].pop("note")
    for family in (KEY, FURTHER):
        tested = tests_of(rows, family)
        for test, adjusted in zip(tested, holm([test["p"] for test in tested]), strict=True):
            test["p_holm"] = adjusted
    return rows


def tests_of(differences: list[Row], family: str) -> list[Row]:
    return [row for row in differences if row["family"] == family and row["p"] is not None]
