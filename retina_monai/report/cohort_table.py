"""A cohort's table by columns, and the groups within which its figures compare."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np

from retina_monai.errors import InputError, listing
from retina_monai.store.names import TABLE_FILE
from retina_monai.store.table import LEADING, OWN_COLUMNS, read_rows
from retina_monai.store.typed import unguarded

STATUSES = ("failed", "flagged", "ok")
ACCEPTED, REJECTED, UNDECIDED = DECISIONS = ("accepted", "rejected", "undecided")
# Text, even where it is all digits.
IDENTIFIER = re.compile(r"(^|[\W_])(id|mrn)$|^(subject|patient|participant)(_?id)?$", re.IGNORECASE)
TEXTS = (*LEADING, "camera", "duplicate_of", "decision_reason")
SEARCHED = ("input", "message", "flags", "camera", "decision_reason")  # of our own columns
SAME_FIELD = 1.02  # diameters within this ratio are one size: one camera's vary by up to 1.4%
MOST_GROUPS = 8


@dataclass(frozen=True)
class Table:
    columns: Mapping[str, list[str]]

    def __len__(self) -> int:
        return len(self.columns["status"])

    def __getitem__(self, name: str) -> list[str]:
        return self.columns.get(name) or [""] * len(self)

    def numbers(self) -> dict[str, np.ndarray]:
        """The columns that hold numbers and nothing else, with NaN for an empty cell."""
        parsed = {name: _as_numbers(self[name]) for name in self.columns if not is_text(name)}
        return {name: values for name, values in parsed.items() if np.isfinite(values).any()}

    def searched(self) -> list[str]:
        """The columns in which a search looks: names and words, but no figures."""
        theirs = (name for name in self.columns if name not in OWN_COLUMNS)
        worded = [name for name in theirs if is_text(name) or np.isnan(_as_numbers(self[name])).all()]
        return [name for name in SEARCHED if name in self.columns] + worded

    @cached_property
    def is_counted(self) -> np.ndarray:
        """A photograph counts once, by its first row."""
        return np.array([not original for original in self["duplicate_of"]], bool)

    def counted(self, name: str) -> list[str]:
        return list(compress(self[name], self.is_counted))

    def decisions(self) -> list[str]:
        """One of `DECISIONS` for each row, in whatever case it was typed."""
        return [word if (word := cell.lower()) in DECISIONS else UNDECIDED for cell in self["decision"]]

    def worst_first(self) -> list[int]:
        ranks = [STATUSES.index(status) if status in STATUSES else 0 for status in self["status"]]
        return sorted(range(len(self)), key=ranks.__getitem__)


@dataclass(frozen=True)
class Groups:
    names: list[str]
    of_row: np.ndarray  # an index into `names`
    is_counted: np.ndarray

    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.of_row[self.is_counted], minlength=len(self.names))
        return dict(zip(self.names, counts.tolist(), strict=True))


def is_text(name: str) -> bool:
    return name in TEXTS or bool(IDENTIFIER.search(name))


def read_columns(folder: Path) -> Table:
    """The cells as the user gave them, without the quote that keeps a spreadsheet from running one."""
    columns: dict[str, list[str]] = {}
    for row in read_rows(folder / TABLE_FILE):
        for name, cell in row.items():
            columns.setdefault(name, []).append(cell)
    if not columns:
        raise InputError(f"{folder / TABLE_FILE} has no rows")
    return Table({unguarded(name): list(map(unguarded, cells)) for name, cells in columns.items()})


def split_by_camera(table: Table) -> Groups:
    """By camera or, where none is known, by field size. The largest groups come first, and the smallest are pooled."""
    names = [camera or size or "camera unknown" for camera, size in zip(table["camera"], _sizes(table), strict=True)]
    ranked = [name for name, _ in Counter(names).most_common()]
    if len(ranked) > MOST_GROUPS:
        ranked[MOST_GROUPS - 1 :] = [f"{len(ranked) - MOST_GROUPS + 1} smaller groups"]
    places = {name: place for place, name in enumerate(ranked)}
    return Groups(ranked, np.array([places.get(name, MOST_GROUPS - 1) for name in names]), table.is_counted)


def mixing_warnings(table: Table) -> list[str]:
    advice = "Their figures don't compare directly: analyse each on its own, or adjust for it."
    kinds = {"cameras": table["camera"], "field sizes": _sizes(table)}
    counts = {kind: Counter(filter(None, compress(cells, table.is_counted))) for kind, cells in kinds.items()}
    found = {kind: [name for name, _ in count.most_common()] for kind, count in counts.items()}
    return [
        f"This cohort mixes {len(names)} {kind}: {listing(names, 5)}. {advice}"
        for kind, names in found.items()
        if len(names) > 1
    ]


def _sizes(table: Table) -> list[str]:
    """A name for each row's field size, or none where the diameter is unknown or a guess."""
    diameters = _as_numbers(table["fov_diameter_px"])
    diameters[["no_rim" in flags for flags in table["flags"]]] = np.nan
    names = np.full(len(table), "", object)
    left = np.isfinite(diameters) & (diameters > 0)
    while left.any():
        # Around the most crowded size, so that a stray diameter does not cut one camera's photographs in two.
        sizes = np.sort(diameters[left])
        least = sizes[np.argmax(np.searchsorted(sizes, sizes * SAME_FIELD, "right") - np.arange(len(sizes)))]
        members = left & (diameters >= least) & (diameters <= least * SAME_FIELD)
        names[members] = f"field of about {np.median(diameters[members]):.0f} px"
        left &= ~members
    return names.tolist()


def _as_numbers(cells: list[str]) -> np.ndarray:
    try:
        return np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return np.full(len(cells), np.nan)
