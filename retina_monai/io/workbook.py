"""Excel workbooks as rows of text."""

import re
import warnings
import zipfile
from datetime import datetime, time
from pathlib import Path
from typing import Any

import openpyxl

from retina_monai.errors import InputError

MAX_UNPACKED_BYTES = 2**28  # about five million cells
PADDED = re.compile(r'((?:"[^"]*"|\\.)*)(0+)')  # the formats that show 7 as 007 or P007


def read_sheets(path: Path) -> list[dict[int, list[str]]]:
    """Each visible sheet's rows, by their numbers. A formula gives the value that was saved with it."""
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # of styles and charts that it drops
        try:
            is_too_large = sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES
            sheets = [] if is_too_large else openpyxl.load_workbook(file, data_only=True, keep_links=False).worksheets
        except Exception:  # openpyxl passes on whatever its parsers raise
            raise InputError(f"{path} is damaged, has a password, or is no .xlsx workbook") from None
    if is_too_large:
        raise InputError(f"{path} is too large a workbook; save its sheet as CSV")
    return [_rows(sheet) for sheet in sheets if sheet.sheet_state == "visible"]


def _rows(sheet: Any) -> dict[int, list[str]]:
    # `iter_rows` would make a cell for every place up to the last one that was ever formatted.
    texts = {place: _shown(cell) for place, cell in sheet._cells.items() if cell.value is not None}
    for merged in sheet.merged_cells.ranges:  # such as one subject beside the rows of both eyes
        if text := texts.get((merged.min_row, merged.min_col)):
            texts |= {(row, merged.min_col): text for row in range(merged.min_row, merged.max_row + 1)}
    rows: dict[int, list[str]] = {}
    for (number, column), text in sorted(texts.items()):
        row = rows.setdefault(number, [])
        row += [""] * (column - 1 - len(row)) + [text]
    return rows


def _shown(cell: Any) -> str:
    """As the sheet shows it, except that no digit is rounded away and dates are in ISO order."""
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if not isinstance(value, int | float):
        return str(value).strip()
    if cell.number_format.endswith("%"):
        return f"{value * 100:.15g}%"
    if value % 1 == 0 and (padded := PADDED.fullmatch(cell.number_format)):
        return re.sub(r'["\\]', "", padded[1]) + str(int(value)).zfill(len(padded[2]))
    return str(int(value)) if value % 1 == 0 else f"{value:.15g}"
