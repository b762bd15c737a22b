"""A result folder's rows, read by columns."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from retina_monai.core.columns import Row
from retina_monai.core.memory import collecting_paused
from retina_monai.errors import InputError, unburied
from retina_monai.imaging import quality
from retina_monai.io.tables import column_key, read_table
from retina_monai.measure import EYE_COLUMNS, KEY_COLUMNS
from retina_monai.store.table import LEADING, columns_of
from retina_monai.store.typed import unguarded

# These say how an eye was measured, and nothing of the eye.
CIRCUMSTANCES = (
    *("disc_diameter_px", "crae_vessels", "crve_vessels", "zone_b_visible", "zone_c_visible"),
    *(*quality.FIGURES, "fov_diameter_px", "fov_aspect", "fov_degrees", "um_per_px"),
)
MEASUREMENTS = [name for name in dict.fromkeys([*KEY_COLUMNS, *EYE_COLUMNS]) if name not in CIRCUMSTANCES]
MEASUREMENTS.remove("width_method")
NUMBERS = (*MEASUREMENTS, *CIRCUMSTANCES)


class Images(Mapping[str, list[str]]):
    """Each column as text, made when it is first asked for. A column that is not there is empty."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows, self.count = rows, len(rows)
        self.names = dict.fromkeys(columns_of(rows))
        self.numeric = [name for name in NUMBERS if name in self.names]
        self._texts: dict[str, list[str]] = {}

    @classmethod
    @collecting_paused()
    def read(cls, table: Path) -> Self:
        """Also as a spreadsheet has saved it again."""
        rows, numeric = [], frozenset(NUMBERS)
        for line, row in read_table(table, LEADING).items():
            with unburied(f"{table}, line {line}"):
                cells = row.items()
                rows.append({unguarded(k): _number(k, v) if k in numeric else unguarded(v) for k, v in cells})
            row.clear()
        return cls(rows)

    def __getitem__(self, name: str) -> list[str]:
        if name not in self._texts:
            self._texts[name] = ["" if (cell := row.get(name)) is None else str(cell) for row in self.rows]
        return self._texts[name]

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def find(self, wanted: str) -> str | None:
        """A column's name, in any case. A cohort table's `status` is in the results as `cohort_status`."""
        spellings = (f"cohort_{wanted}", wanted)
        by_key = {column_key(name): name for name in reversed(self.names)}
        found = [*filter(self.__contains__, spellings), *(by_key.get(column_key(name)) for name in spellings)]
        return next(filter(None, found), None)

    @cached_property
    def matrix(self) -> np.ndarray:
        """A row for each image and a column for each of `numeric`, with NaN for an empty cell."""
        return np.array([tuple(map(row.get, self.numeric)) for row in self.rows], float)

    def numbers(self, name: str) -> np.ndarray:
        return self.matrix[:, self.numeric.index(name)] if name in self.numeric else np.full(self.count, np.nan)

    @cached_property
    def measurements(self) -> list[str]:
        """Those that any image has, the key ones first."""
        return [name for name in MEASUREMENTS if np.isfinite(self.numbers(name)).any()]


def _number(name: str, cell: str) -> float | None:
    """The results are written without grouped thousands, so a comma is a decimal one."""
    try:
        return float(cell.replace(",", ".")) if cell else None
    except ValueError:
        raise InputError(f"{name} must be a number or empty, not {cell!r}") from None
