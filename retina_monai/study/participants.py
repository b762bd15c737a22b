"""From images to participants, the units of every test."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from retina_monai.core.columns import Row
from retina_monai.store.table import OWN_COLUMNS
from retina_monai.study.cohort import Cohort

DESCRIPTIONS = ("camera", "centring", "width_method")  # of our columns of text, those that a model may need
OF_ONE_IMAGE = ("photograph", "id")


@dataclass(frozen=True)
class Participants:
    """A participant who is in two groups, as at two visits, is here twice."""

    subjects: np.ndarray
    groups: np.ndarray
    values: np.ndarray  # a row for each, with NaN where none of their images has a value


def average(cohort: Cohort, chosen: np.ndarray, values: np.ndarray) -> Participants:
    """The mean over an eye's images, then over a visit's eyes, then over visits, of the images that are `chosen`."""
    sides = np.unique(cohort.sides, return_inverse=True)[1]
    keys = np.column_stack([cohort.subjects.codes, cohort.groups.codes, cohort.visits.codes, sides])[chosen]
    values = values[chosen]
    for depth in (4, 3, 2):
        keys, owners = np.unique(keys[:, :depth], axis=0, return_inverse=True)
        summing = csr_array((np.ones(len(values)), (owners.ravel(), np.arange(len(values)))))
        is_known = np.isfinite(values)
        with np.errstate(invalid="ignore"):
            values = (summing @ np.where(is_known, values, 0)) / (summing @ is_known)
    return Participants(keys[:, 0], keys[:, 1], values)


def participant_rows(cohort: Cohort, is_used: np.ndarray, people: Participants) -> list[Row]:
    """Text that differs between a participant's images is kept whole, with semicolons between."""
    images, places = cohort.images, np.flatnonzero(is_used).tolist()
    members: dict[tuple[int, int], list[int]] = {}
    owners = zip(cohort.subjects.codes[is_used].tolist(), cohort.groups.codes[is_used].tolist(), strict=True)
    for place, owner in zip(places, owners, strict=True):
        members.setdefault(owner, []).append(place)
    texts, rows = _texts(cohort), []
    numbers = np.where(np.isfinite(people.values), people.values, None).tolist()  # type: ignore[call-overload]
    for owner, values in zip(zip(people.subjects.tolist(), people.groups.tolist(), strict=True), numbers, strict=True):
        own, row = members[owner], dict[str, object]()
        for name, cells in texts.items():
            row[name] = "; ".join(sorted({cells[place] for place in own} - {""})) or None
        rows.append(row | {"images_used": len(own)} | dict(zip(images.numeric, values, strict=True)))
    return rows


def _texts(cohort: Cohort) -> dict[str, list[str]]:
    images = cohort.images
    texts = {"subject": images[cohort.subject_column]} | ({cohort.by: cohort.groups.cells()} if cohort.by else {})
    texts |= {cohort.visit_column: cohort.visits.cells()} if cohort.visit_column else {}
    ours = {*OWN_COLUMNS, *OF_ONE_IMAGE, cohort.subject_column, *texts} - {*DESCRIPTIONS}
    others = {name: images[name] for name in images if name not in ours and name not in texts}
    return texts | others | {"eye": cohort.sides.tolist()}
