"""`results.csv`: one row for every image."""

import csv
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retina_monai import anatomy
from retina_monai.core.columns import Row
from retina_monai.core.eyes import normal_eye
from retina_monai.core.findings import Findings
from retina_monai.core.prediction import LAYERS, VESSELS
from retina_monai.errors import InputError, listing
from retina_monai.imaging import quality
from retina_monai.io.tables import FORMULA_STARTS, write_table
from retina_monai.measure import EYE_COLUMNS
from retina_monai.store.record import STEPS, Record

LEADING = ("input", "status", "message", "mask", "flags")
ALWAYS = ("edited", "decision")
REVIEWED = DECISION, REASON, REVISION = ("decision", "decision_reason", "decision_revision")
FROM_PEOPLE = (*REVIEWED, "eye", "camera")  # ours, but a table or a person may fill them
PHOTOGRAPH_ID = "photograph_id"
ABOUT_THE_IMAGE = (
    "eye",
    "camera",
    "duplicate_of",
    "fov_diameter_px",
    "fov_aspect",
    "fov_degrees",
    "um_per_px",
    "um_per_px_source",
)
OWN_COLUMNS = dict.fromkeys(
    [
        *LEADING,
        *ALWAYS,
        *REVIEWED,
        *ABOUT_THE_IMAGE,
        *quality.COLUMNS,
        *anatomy.COLUMNS,
        *EYE_COLUMNS,
        "made_by",
        PHOTOGRAPH_ID,
    ]
)
PATHS = ("input", "mask", "duplicate_of")
SIDES: dict[str | None, str] = {"L": "left", "R": "right"}
UNFINISHED = "the run stopped before this photograph; give the same command again"

Pace = Callable[[Iterable[Any]], Iterable[Any]]  # passes a long loop's items on, and may wait between them


@dataclass(frozen=True)
class Summary:
    table: Path
    statuses: Counter[str]

    @property
    def exit_status(self) -> int:
        return int(self.statuses["failed"] > 0)

    @property
    def metrics(self) -> dict[str, int]:
        return {status: self.statuses[status] for status in ("ok", "flagged", "failed")}

    def __str__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.metrics.items())
        return f"{counts}. The table is {self.table}"


def verdict(found: Findings) -> Row:
    """The values, after the cells that say whether the row needs a look, and why."""
    status = "flagged" if found.flags else "ok"
    return {"status": status, "message": found.message, "flags": " ".join(found.flags), **found.values}


def failure(message: str) -> Row:
    return {"status": "failed", "message": message}


def row_of(record: Record, makers: Mapping[str, str], *, with_typed: bool = True) -> Row:
    """`makers` has a line of text for each maker's id."""
    result = record.result
    if not result or record.fault or result.fault:
        row = failure(record.fault or (result.fault if result else UNFINISHED))
    else:
        row = verdict(result.all_findings())
        row["mask"] = f"{record.stem}_{VESSELS}{result.suffix}"
        row["made_by"] = "; ".join(makers[result.makers[step]] for step in STEPS if step in result.makers)
    if result and (result.corrected or result.placed):
        row["edited"] = " ".join([*(layer for layer in LAYERS if layer in result.corrected), *result.placed])
    row["input"], row[PHOTOGRAPH_ID] = record.input, photograph_id(record)
    add_cells(row, record.cells, "cohort_")
    if with_typed:
        add_cells(row, record.typed, "typed_")
    row |= record.reviewed if with_typed else dict.fromkeys(record.reviewed)
    if (found := SIDES.get(row.get("eye_found"))) and normal_eye(row.get("eye") or "") not in ("", found):
        message = f"it is said to be a {normal_eye(row['eye'])} eye, but looks like a {found} one"
        row["status"], row["flags"] = "flagged", f"{row['flags']} wrong_eye".strip()
        row["message"] = "; ".join(filter(None, [message, row["message"]]))
    return row


def photograph_id(record: Record) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return f"p{record.result.pixel_hash[:11]}" if record.result else ""


def add_cells(row: Row, cells: Mapping[str, str], prefix: str) -> None:
    """People's cells, beside ours. One whose column is taken gets the prefix, but a table overrides a header."""
    for name, cell in cells.items():
        if name in FROM_PEOPLE and (prefix == "cohort_" or not cell or not row.get(name)):
            row[name] = cell or row.get(name)
        elif cell or name not in row:
            while name in OWN_COLUMNS or row.get(name):
                name = prefix + name
            row[name] = cell


def rows_of(records: Iterable[Record], makers: Mapping[str, str]) -> Iterator[Row]:
    originals = dict[str, str]()
    for record in records:
        row = row_of(record, makers)
        if record.result and "mask" in row:
            original = originals.setdefault(record.result.pixel_hash, record.input)
            row["duplicate_of"] = original if original != record.input else None
        yield row


def columns_of(rows: Iterable[Row]) -> list[str]:
    present = dict.fromkeys(name for shape in dict.fromkeys(map(tuple, rows)) for name in shape)
    theirs = [name for name in present if name not in OWN_COLUMNS]
    return [
        *LEADING,
        *theirs,
        *(name for name in OWN_COLUMNS if name in ALWAYS or (name in present and name not in LEADING)),
    ]


def write_rows(path: Path, rows: list[Row], pace: Pace = iter) -> None:
    write_table(path, columns_of(pace(rows)), with_inert_paths(pace(rows)))


def read_rows(path: Path) -> Iterator[dict[str, str]]:
    """Cell for cell as they were written."""
    changed = InputError(f"{path} is not as it was written: UTF-8, with commas and the columns {listing(LEADING)}")
    with path.open(encoding="utf-8-sig", newline="") as file:
        try:
            for row in csv.DictReader(file, restval=""):
                if None in row or not all(name in row for name in LEADING):
                    raise changed
                yield row
        except (UnicodeDecodeError, csv.Error):
            raise changed from None


def with_inert_paths(rows: Iterable[Row]) -> Iterator[Row]:
    """`./=a.png` is no formula to a spreadsheet, and still the same path."""
    for row in rows:
        risky = [name for name in PATHS if (row.get(name) or "").startswith(FORMULA_STARTS)]
        yield row | {name: f"./{row[name]}" for name in risky} if risky else row


def as_key(path: str) -> str:
    """A path as it is read back from the table."""
    return path.encode(errors="backslashreplace").decode().removeprefix("./").strip()
