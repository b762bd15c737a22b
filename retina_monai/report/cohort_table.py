"""A cohort's table by columns, and the groups within which its figures compare."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from retina_monai.errors import InputError, listing
from retina_monai.store.names import TABLE_FILE
from retina_monai.store.table import LEADING, read_rows
from retina_monai.store.typed import unguarded

STATUSES = ("failed", "flagged", "ok")
NAMES = (*LEADING, "id", "subject", "camera", "duplicate_of")  # text, even where it is all digits
SAME_FIELD = 1.1  # diameters within this ratio are one size
MOST_GROUPS = 8


@dataclass(frozen=True)
class Table:
    columns: dict[str, list[str]]

    def __len__(self) -> int:
        return len(self.columns["status"])

    def __getitem__(self, name: str) -> list[str]:
        return self.columns.get(name) or [""] * len(self)

    def numbers(self) -> dict[str, np.ndarray]:
        """The columns that hold numbers and nothing else, with NaN for an empty cell."""
        parsed = {name: _as_numbers(cells) for name, cells in self.columns.items() if name not in NAMES}
        return {name: values for name, values in parsed.items() if np.isfinite(values).any()}

    def worst_first(self) -> list[int]:
        ranks = [STATUSES.index(status) if status in STATUSES else 0 for status in self["status"]]
        return sorted(range(len(self)), key=ranks.__getitem__)


@dataclass(frozen=True)
class Groups:
    names: list[str]
    of_row: np.ndarray  # an index into `names`

    def counts(self) -> dict[str, int]:
        return dict(zip(self.names, np.bincount(self.of_row).tolist(), strict=True))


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
    return Groups(ranked, np.array([places.get(name, MOST_GROUPS - 1) for name in names]))


def mixing_warnings(table: Table) -> list[str]:
    advice = "Their figures don't compare directly: analyse each on its own, or adjust for it."
    kinds = {"cameras": table["camera"], "field sizes": _sizes(table)}
    found = {kind: [name for name, _ in Counter(filter(None, cells)).most_common()] for kind, cells in kinds.items()}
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
