"""What people have typed into `results.csv` since it was written, perhaps in a spreadsheet that also sorted it."""

import logging
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from retina_monai.core.columns import Row
from retina_monai.errors import InputError, listing
from retina_monai.io.tables import FORMULA_STARTS, read_table
from retina_monai.store.record import Record
from retina_monai.store.table import FROM_PEOPLE, OWN_COLUMNS, PHOTOGRAPH_ID, REVISION, as_key, photograph_id

GUARDED = tuple("'" + start for start in FORMULA_STARTS)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Edition:
    """The table as it was written."""

    digest: str = ""  # of the file, when it was last written or read
    columns: list[str] = field(default_factory=list)
    rows: list[tuple[int, str, str]] = field(default_factory=list)  # each one's id, input and mask
    statuses: dict[str, int] = field(default_factory=dict)


def read_typed(
    table: Path, edition: Edition, records: Mapping[int, Record], given: Callable[[int], Row]
) -> dict[int, dict[str, str]]:
    """For each row's id, the cells that fill what `given` leaves empty. A spreadsheet rewrites the other cells."""
    computed, found = _computed_columns(edition, records), dict[int, dict[str, str]]()
    find, stale = _Finder(edition, records), set[str]()
    for line, row in read_table(table, ["input"]).items():
        theirs = {unguarded(name): unguarded(cell) for name, cell in row.items() if name not in computed}
        theirs |= {name: "" for name in FROM_PEOPLE if theirs.get(name) == "NA"}  # as R writes an empty cell
        if (record := find(row)) is None:
            if any(theirs.values()):
                raise InputError(
                    f"{table}, line {line}: '{row['input']}' is none of this folder's rows, so the cells that were "
                    "typed there would be lost; restore its input, or delete the line"
                )
            continue
        ours = given(record.id)
        typed = {name: cell for name, cell in theirs.items() if not ours.get(name)}
        if found.setdefault(record.id, typed) != typed:
            raise InputError(f"{table}, line {line}: '{row['input']}' is there twice, with other cells; keep one")
        if record.withdrawn:
            stale |= {name for name, cell in typed.items() if _mark(name, cell) in record.withdrawn}
    if stale:
        logger.warning(
            "%s has cells that were taken off the cohort table, so these are not read: %s",
            table,
            listing(sorted(stale)),
        )
        for number, typed in found.items():
            found[number] = {name: cell for name, cell in typed.items() if name not in stale}
            found[number] |= {name: cell for name, cell in records[number].typed.items() if name in stale}
    return found


def _computed_columns(edition: Edition, records: Mapping[int, Record]) -> set[str]:
    """An earlier version wrote a person's column without a prefix, if its name has only since become one of ours."""
    listed = (records[number] for number, _, _ in edition.rows if number in records)
    typed = {name for record in listed for name, cell in record.typed.items() if cell}
    theirs = {name for name in typed if f"typed_{name}" not in edition.columns}
    return OWN_COLUMNS.keys() & {*edition.columns} - {*FROM_PEOPLE} - theirs


class _Finder:
    """A line's record. In a table that was open during a run, a name may since have passed to another photograph."""

    def __init__(self, edition: Edition, records: Mapping[int, Record]) -> None:
        rows = [(records[number], name, mask) for number, name, mask in edition.rows if number in records]
        self.by_input = {as_key(name): record for record, name, _ in rows}
        self.by_mask = {as_key(mask): record for record, _, mask in rows if mask}
        self.by_photograph = {photograph_id(record): record for record in records.values()}

    def __call__(self, row: dict[str, str]) -> Record | None:
        record = self.by_mask.get(as_key(row.get("mask", "")), self.by_input.get(as_key(row["input"])))
        if (photograph := row.get(PHOTOGRAPH_ID)) and (not record or photograph != photograph_id(record)):
            return self.by_photograph.get(photograph)
        return record


def withdrawn_marks(record: Record, cells: Mapping[str, str]) -> list[int]:
    """The record's, once its tables have only these cells. A mark is too short to tell what the cell was."""
    lost = {_mark(name, cell) for name, cell in record.cells.items() if cell and not cells.get(name)}
    return sorted({*record.withdrawn, *lost})


def _mark(column: str, cell: str) -> int:
    return zlib.crc32(f"{column}={cell}".encode(errors="replace")) % 2**16


def has_seen(cells: dict[str, str], reviewed: dict[str, str]) -> bool:
    """Whether a row's cells were typed into a table that already showed its latest decision in review."""
    return cells.get(REVISION, "").partition(".")[0] == reviewed[REVISION]  # pandas writes 1 as 1.0


def is_readable(table: Path) -> bool:
    """Not missing, nor as a power cut leaves it."""
    if not table.is_file():
        return False
    with table.open("rb") as file:
        return bool(file.read(64).strip(b"\0"))


def unguarded(cell: str) -> str:
    """Without the quote that keeps a spreadsheet from running it."""
    return cell[1:] if cell.startswith(GUARDED) else cell
