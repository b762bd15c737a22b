"""`results.csv`: one row for every image."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retina_monai.imaging import quality
from retina_monai.io.tables import FORMULA_STARTS, write_table
from retina_monai.measure.columns import COLUMNS as MEASUREMENTS
from retina_monai.results.folder import TABLE_FILE

Row = dict[str, Any]
LEADING = ("input", "status", "message", "mask", "flags")
ABOUT_THE_IMAGE = ("eye", "camera", "duplicate_of", "fov_diameter_px", "um_per_px", "um_per_px_source")
OWN_COLUMNS = (*LEADING, *ABOUT_THE_IMAGE, *quality.COLUMNS, *MEASUREMENTS)


@dataclass(frozen=True)
class Summary:
    table: Path
    statuses: Counter[str]

    @property
    def exit_status(self) -> int:
        return int(self.statuses["failed"] > 0)

    def __str__(self) -> str:
        counts = ", ".join(f"{self.statuses[status]} {status}" for status in ("ok", "flagged", "failed"))
        return f"{counts}. The table is {self.table}"


def verdict(flags: dict[str, str]) -> Row:
    """The cells that say whether a row needs a look, and why."""
    return {"status": "flagged" if flags else "ok", "message": "; ".join(flags.values()), "flags": " ".join(flags)}


def failure(error: BaseException) -> Row:
    return {"status": "failed", "message": str(error) or type(error).__name__}


def with_user_columns(row: Row, columns: dict[str, str]) -> Row:
    """A cohort table's cells beside ours. Its `eye` and `camera` come before a header's; other twins are renamed."""
    merged = dict(row)
    for name, cell in columns.items():
        if name in ("eye", "camera"):
            merged[name] = cell or row.get(name)
            continue
        while name in OWN_COLUMNS or name in merged:
            name = f"cohort_{name}"
        merged[name] = cell
    return merged


def write_results(folder: Path, rows: list[Row]) -> Summary:
    present = dict.fromkeys(name for row in rows for name in row)
    theirs = [name for name in present if name not in OWN_COLUMNS]
    columns = [*LEADING, *theirs, *(name for name in OWN_COLUMNS if name in present and name not in LEADING)]
    write_table(folder / TABLE_FILE, columns, _with_inert_paths(rows))
    return Summary(folder / TABLE_FILE, Counter(row["status"] for row in rows))


def _with_inert_paths(rows: Iterable[Row]) -> Iterable[Row]:
    """`./=a.png` is no formula to a spreadsheet, and still the same path."""
    for row in rows:
        paths = (name for name in ("input", "mask", "duplicate_of") if (row.get(name) or "").startswith(FORMULA_STARTS))
        yield row | {name: f"./{row[name]}" for name in paths}
