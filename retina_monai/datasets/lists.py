"""Cases that a file lists: a cohort table or a Decathlon datalist."""

import json
import logging
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from retina_monai.core.case import Case, Point
from retina_monai.core.eyes import normal_eye
from retina_monai.core.numbers import positive_number, read_number
from retina_monai.datasets.layouts import LABEL_ROLES
from retina_monai.datasets.pairing import SPLIT_NAMES
from retina_monai.errors import InputError, listing
from retina_monai.io.files import without_suffix
from retina_monai.io.tables import TABLE_SUFFIXES, column_key, read_table, read_text

LIST_SUFFIXES = (*TABLE_SUFFIXES, ".json")
PATH_NAMES = ("path", "file", "filename", "file_name", "filepath", "file_path", "image_path", "image")
SCALE_COLUMNS = ("um_per_px", "fov_diameter_px")
POINT_COLUMNS = {kind: (f"{kind}_x", f"{kind}_y") for kind in ("disc", "fovea")}
KNOWN_COLUMNS = (
    *("path", "id", "subject", "eye", "camera", "split", "not_vessel", *SCALE_COLUMNS, *LABEL_ROLES),
    *(name for names in POINT_COLUMNS.values() for name in names),
)
SPLIT_CELLS = SPLIT_NAMES | {"valid": "validation", "dev": "validation", "testing": "test"}
NOT_GIVEN = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "-"))

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class Entry:
    """A table's row, or an entry of a datalist."""

    source: Path
    where: str  # such as "line 3"
    path: str
    cells: dict[str, str]  # all but the path
    is_row: bool

    def given(self, name: str) -> str | None:
        return None if (cell := self.cells.get(name)) is None or cell.lower() in NOT_GIVEN else cell

    def photograph(self, folder: Path, place: str = "") -> Case:
        """`folder` is the source's own."""
        own = {name: cell for name, cell in self.cells.items() if name not in SCALE_COLUMNS} if self.is_row else {}
        if (eye := normal_eye(self.cells.get("eye", ""))) and self.is_row:
            own["eye"] = eye
        if not self.path:
            name = f"{self.source.name}, {self.where}"
            return Case(image=self.source, input=name, source=self.source, cells=own, fault="the path is empty")
        return Case(
            image=_beside(folder, self.path),
            input=self.path,
            source=self.source,
            place=place,
            cells=own,
            eye=eye,
            um_per_px=self._number("um_per_px"),
            fov_diameter_px=self._number("fov_diameter_px"),
        )

    def labelled(self, folder: Path) -> Case:
        return replace(
            self.photograph(folder),
            id=self.given("id") or without_suffix(Path(self.path.replace("\\", "/")).as_posix()),
            subject=self.given("subject"),
            split=SPLIT_CELLS.get(self.cells.get("split", "").lower()),
            labels={kind: _beside(folder, name) for role, kind in LABEL_ROLES.items() if (name := self.given(role))},
            points=self.points(),
            not_vessel=_beside(folder, name) if (name := self.given("not_vessel")) else None,
        )

    def points(self) -> dict[str, Point]:
        points = {}
        for kind, names in POINT_COLUMNS.items():
            x, y = (self._number(name) for name in names)
            if x is not None and y is not None:
                points[kind] = x, y
            elif (x, y) != (None, None):
                raise InputError(f"{self.source}, {self.where}: a point needs both {' and '.join(names)}")
        return points

    def _number(self, name: str) -> float | None:
        if (cell := self.given(name)) is None:
            return None
        try:
            return (positive_number if name in SCALE_COLUMNS else read_number)(name, cell)
        except InputError as error:
            raise InputError(f"{self.source}, {self.where}: {error}") from None


def read_entries(source: Path) -> list[Entry]:
    if source.suffix.lower() == ".json":
        return list(_datalist(source))
    rows = read_table(source, KNOWN_COLUMNS, PATH_NAMES)
    return [Entry(source, f"line {line}", row.pop("path"), row, True) for line, row in rows.items()]


def listed_cases(source: Path) -> list[Case]:
    """With their labels, subjects and splits."""
    entries, folder = read_entries(source), source.parent
    if unknown := sorted({cell for one in entries if (cell := one.given("split")) and cell.lower() not in SPLIT_CELLS}):
        logger.warning("%s: a split is train, validation or test, so these count as none: %s", source, listing(unknown))
    return [entry.labelled(folder) for entry in entries]


def as_entry(case: Case) -> dict[str, Any]:
    """For a datalist."""
    labels = {role: str(case.labels[kind]) for role, kind in LABEL_ROLES.items() if kind in case.labels}
    points = {
        name: at for kind, point in case.points.items() for name, at in zip(POINT_COLUMNS[kind], point, strict=True)
    }
    return {"image": str(case.image), "id": case.id, "subject": case.subject} | labels | points


def _datalist(path: Path) -> Iterator[Entry]:
    try:
        sections = json.loads(read_text(path), object_pairs_hook=lambda pairs: _unique_keys(path, pairs))
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(sections, dict) or not sections.keys() & SPLIT_NAMES:
        raise InputError(f"{path} has no 'training', 'validation' or 'test' list")
    for section in (name for name in sections if name in SPLIT_NAMES):
        entries = sections[section] or []
        for number, entry in enumerate(entries if isinstance(entries, list) else [None], 1):
            entry = {"image": entry} if isinstance(entry, str) else entry
            if not isinstance(entry, dict) or not isinstance(entry.get("image"), str):
                raise InputError(f"{path}: '{section}' must be a list of entries that each have one 'image' path")
            cells = _as_cells(entry) | {"split": section}
            yield Entry(path, f"entry {number} of '{section}'", cells.pop("image"), cells, False)


def _as_cells(entry: Mapping[str, Any]) -> dict[str, str]:
    """A point may also be written as `"fovea": [x, y]`."""
    cells: dict[str, str] = {}
    for name, value in entry.items():
        if name in POINT_COLUMNS and isinstance(value, list) and len(value) == 2:
            cells |= _as_cells(dict(zip(POINT_COLUMNS[name], value, strict=True)))
        elif value is not None:  # the exponent keeps JSON's 1.125 from being doubted as 1125
            is_quantity = isinstance(value, float) and name not in ("id", "subject")
            cells[name] = f"{value:.17e}" if is_quantity else str(value).strip()
    return cells


def _unique_keys(path: Path, pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(found := {column_key(key): value for key, value in pairs}) < len(pairs):
        raise InputError(f"{path} gives one key twice, among {', '.join(found)}")
    return found


def _beside(folder: Path, name: str) -> Path:
    """Paths are relative to the file that lists them, and may have been typed on Windows."""
    if name[0] != "~" and "\\" not in name:
        return folder / name
    path = folder / os.path.expanduser(name)  # Path.expanduser raises on "~odd.jpg"
    return path if os.path.exists(path) else folder / os.path.expanduser(name.replace("\\", "/"))
