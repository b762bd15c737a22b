"""A labelled folder's table of disc and fovea centres."""

from dataclasses import replace
from pathlib import Path

from retina_monai.core.case import Case
from retina_monai.datasets.lists import read_entries
from retina_monai.datasets.pairing import SPLIT_NAMES, pair
from retina_monai.datasets.sets import warn_of_strays
from retina_monai.errors import InputError
from retina_monai.io.files import without_suffix

TABLE_NAMES = {f"{name}{suffix}" for name in ("points", "landmarks") for suffix in (".csv", ".tsv", ".xlsx")}


def point_tables(folder: Path) -> list[Path]:
    """In the folder itself, or in its `train/`, `val/` and `test/`."""
    parts = [path for path in sorted(folder.iterdir()) if path.name.lower() in SPLIT_NAMES and path.is_dir()]
    return [path for part in (folder, *parts) for path in sorted(part.iterdir()) if path.name.lower() in TABLE_NAMES]


def with_points(cases: list[Case], folder: Path) -> list[Case]:
    """A row names its photograph by its path, its file name or its id."""
    cases = list(cases)
    for table in point_tables(folder):
        entries = [entry for entry in read_entries(table) if entry.points()]
        names = {n: [without_suffix(case.input), case.id] for n, case in enumerate(cases)}
        names = {n: found for n, found in names.items() if cases[n].image.is_relative_to(table.parent)}
        owners: dict[int, Case] = {}
        for n, rows in pair(names, {n: [without_suffix(entry.path)] for n, entry in enumerate(entries)}).items():
            for row in rows:
                entry, case = entries[row], cases[n]
                if owners.setdefault(row, case) is not case:
                    raise InputError(f"{table}, {entry.where} could mean {owners[row].input} or {case.input}")
                if any(case.points.get(kind, point) != point for kind, point in entry.points().items()):
                    raise InputError(f"{table}, {entry.where}: {case.input} has been given another point already")
                eye = case.eye or entry.photograph(folder).eye
                cases[n] = replace(case, points={**case.points, **entry.points()}, eye=eye)
        warn_of_strays([f"{table}, {entry.where}" for row, entry in enumerate(entries) if row not in owners])
    return cases
