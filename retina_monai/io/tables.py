"""CSV files, as spreadsheets write them and safe for spreadsheets to open."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from retina_monai.errors import InputError
from retina_monai.io.files import write_atomically

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it again as UTF-8") from None


def read_table(path: Path, known_columns: Sequence[str]) -> dict[int, dict[str, str]]:
    """Rows by line number. The header is the first row with `known_columns[0]`; known names match in any case."""
    lines = io.StringIO(read_text(path)).readlines()
    start, delimiter = _find_header(path, lines, known_columns[0])
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        (_, header), *rows = [(start + reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {start + reader.line_num}: {error}; check the quotation marks") from None
    names = _column_names(path, header, known_columns)
    return {line: _named(path, line, names, row) for line, row in rows if any(row)}


def _find_header(path: Path, lines: list[str], column: str) -> tuple[int, str]:
    """Its place among the lines, and its separator."""
    for start, line in enumerate(lines):
        for delimiter in ",;\t|":
            if column in (cell.strip().strip('"').lower() for cell in line.split(delimiter)):
                return start, delimiter
    raise InputError(f"{path} has no column named '{column}'")


def _column_names(path: Path, header: list[str], known_columns: Sequence[str]) -> list[str]:
    names = [known if (known := re.sub(r"[ -]", "_", name.lower())) in known_columns else name for name in header]
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{path} has two columns named '{twice[0]}'")
    return names


def _named(path: Path, line: int, names: list[str], row: list[str]) -> dict[str, str]:
    if any(row[len(names) :]):
        raise InputError(f"{path}, line {line}: more cells than the header has; quote text that holds the separator")
    cells = zip(names, row + [""] * len(names), strict=False)
    return {name or f"column_{place}": cell for place, (name, cell) in enumerate(cells, 1) if name or cell}


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    write_atomically(path, text.getvalue().encode("utf-8-sig", "backslashreplace"))


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, str) and value.startswith(FORMULA_STARTS) and not NUMBER.fullmatch(value):
        return "'" + value
    return value
