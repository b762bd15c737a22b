"""What people have typed into `results.csv` since it was written, perhaps in a spreadsheet that also sorted it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from retina_monai.core.columns import Row
from retina_monai.errors import InputError
from retina_monai.io.tables import FORMULA_STARTS, read_table
from retina_monai.store.table import FROM_PEOPLE, OWN_COLUMNS, REVISION, as_key

GUARDED = tuple("'" + start for start in FORMULA_STARTS)


@dataclass(frozen=True)
class Edition:
    """The table as it was written."""

    digest: str = ""  # of the file, when it was last written or read
    columns: list[str] = field(default_factory=list)
    rows: list[tuple[int, str, str]] = field(default_factory=list)  # each one's id, input and mask
    statuses: dict[str, int] = field(default_factory=dict)


def read_typed(table: Path, edition: Edition, given: Callable[[int], Row]) -> Iterator[tuple[int, dict[str, str]]]:
    """For each row's id, the cells that fill what `given` leaves empty. A spreadsheet rewrites the other cells."""
    by_input = {as_key(name): number for number, name, _ in edition.rows}
    by_mask = {as_key(mask): number for number, _, mask in edition.rows if mask}
    computed, found = OWN_COLUMNS.keys() & {*edition.columns} - {*FROM_PEOPLE}, dict[int, dict[str, str]]()
    for line, row in read_table(table, ["input"]).items():
        theirs = {unguarded(name): unguarded(cell) for name, cell in row.items() if name not in computed}
        number = by_mask.get(as_key(row.get("mask", "")), by_input.get(as_key(row["input"])))
        if number is None:
            if any(theirs.values()):
                raise InputError(
                    f"{table}, line {line}: '{row['input']}' is none of this folder's rows, so the cells that were "
                    "typed there would be lost; restore its input, or delete the line"
                )
            continue
        ours = given(number)
        typed = {name: cell for name, cell in theirs.items() if not ours.get(name)}
        if found.setdefault(number, typed) != typed:
            raise InputError(f"{table}, line {line}: '{row['input']}' is there twice, with other cells; keep one")
    yield from found.items()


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
