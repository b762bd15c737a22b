"""Tables: read as spreadsheets save them, and written so that spreadsheets can open them safely."""

import codecs
import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import dropwhile
from pathlib import Path

from retina_monai.core.numbers import DECIMAL
from retina_monai.errors import InputError, listing
from retina_monai.io.files import write_atomically

Rows = list[tuple[int, list[str]]]  # each with its line's number

WORKBOOKS, OTHER_SPREADSHEETS = (".xlsx", ".xlsm"), (".xls", ".xlsb", ".ods", ".numbers")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOKS, *OTHER_SPREADSHEETS)
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
FLOATS = ".6g"

logger = logging.getLogger(__name__)


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it again as UTF-8") from None


def read_table(path: Path, known_columns: Sequence[str], aliases: Sequence[str] = ()) -> dict[int, dict[str, str]]:
    """Rows by line number. The header is the first row with `known_columns[0]`; known names match in any case.

    Args:
        aliases: Names for that first column, in order of preference.
    """
    wanted = aliases or known_columns[:1]
    if path.suffix.lower() in OTHER_SPREADSHEETS:
        raise InputError(f"{path} is in a format that is not read; save it as .xlsx or CSV")
    rows = (_workbook_rows if path.suffix.lower() in WORKBOOKS else _text_rows)(path, wanted)
    if not rows:
        others = f", nor {listing(wanted[1:])}" if aliases else ""
        raise InputError(f"{path} has no column named '{wanted[0]}'{others}")
    names = _column_names(path, rows[0][1], known_columns, wanted)
    is_plain = all(names)
    return {
        line: dict(zip(names, row, strict=True))
        if is_plain and len(row) == len(names)
        else _named(path, line, names, row)
        for line, row in rows[1:]
        if any(row)
    }


def column_key(name: str) -> str:
    """`UM per px` and `um-per-px` are `um_per_px`."""
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def _workbook_rows(path: Path, wanted: Sequence[str]) -> Rows:
    """From the header on, of the first sheet that has one."""
    from retina_monai.io.workbook import read_sheets

    sheets = [list(dropwhile(lambda row: not _is_header(row[1], wanted), rows.items())) for rows in read_sheets(path)]
    if len(tables := list(filter(None, sheets))) > 1:
        logger.warning("%s has %d sheets with such a table, and only the first is read.", path, len(tables))
    return tables[0] if tables else []


def _text_rows(path: Path, wanted: Sequence[str]) -> Rows:
    """From the header on, which also shows the separator."""
    lines = io.StringIO(read_text(path)).readlines()
    headers = ((n, mark) for n, line in enumerate(lines) for mark in ",;\t|" if _is_header(line.split(mark), wanted))
    start, delimiter = next(headers, (len(lines), ","))
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return [(start + reader.line_num, list(map(str.strip, row))) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {start + reader.line_num}: {error}; check the quotation marks") from None


def _is_header(cells: list[str], wanted: Sequence[str]) -> bool:
    return any(column_key(cell.strip().strip('"')) in wanted for cell in cells)


def _column_names(path: Path, header: list[str], known_columns: Sequence[str], wanted: Sequence[str]) -> list[str]:
    keys = [column_key(name) for name in header]
    if (first := next((name for name in wanted if name in keys), None)) is None:
        raise InputError(f"{path} has no column named '{wanted[0]}'; check the quotation marks")
    known = {name: name for name in known_columns} | {first: known_columns[0]}
    names = [known.get(key, name) for key, name in zip(keys, header, strict=True)]
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"{path} has two columns named '{twice[0]}'")
    return names


def _named(path: Path, line: int, names: list[str], row: list[str]) -> dict[str, str]:
    if any(row[len(names) :]):
        raise InputError(f"{path}, line {line}: more cells than the header has; quote text that holds the separator")
    cells = zip(names, row + [""] * len(names), strict=False)
    return {name or f"column_{place}": cell for place, (name, cell) in enumerate(cells, 1) if name or cell}


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    write_atomically(path, encode_table(columns, rows))


def encode_table(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    return codecs.BOM_UTF8 + as_csv([columns]) + as_csv(map(row.get, columns) for row in rows)


def as_csv(lines: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, line) for line in lines)
    return text.getvalue().encode(errors="backslashreplace")


def as_text(value: object) -> str:
    """A cell as a table shows it."""
    return format(value, FLOATS) if isinstance(value, float) else "" if value is None else str(value)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return format(value, FLOATS)
    if isinstance(value, str) and value.startswith(FORMULA_STARTS) and not DECIMAL.fullmatch(value):
        return "'" + value
    return value
