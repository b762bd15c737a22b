"""A result folder, read back."""

import csv
import logging
import os
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from retina_monai.errors import InputError, listing
from retina_monai.results.folder import TABLE_FILE
from retina_monai.results.names import OUTPUT_ENDING, read_claims
from retina_monai.results.records import Record, read_records
from retina_monai.results.table import LEADING, OWN_COLUMNS, Row, with_user_columns

REPORT_FILE = "report.html"
# These come from the cohort as a whole, which can change without an image being segmented again.
FROM_THE_COHORT = ("input", "duplicate_of", "eye", "camera")

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class Entry:
    """A row of the table and the record behind it. A row that the user added has none."""

    row: Row
    record: Record | None

    def as_segmented(self) -> Row:
        """The record's cells, which are exact and never out of date, with the table's cells of the cohort."""
        cohort = {name: cell for name, cell in self.row.items() if name in FROM_THE_COHORT or name not in OWN_COLUMNS}
        return self.record.row | cohort if self.record else self.row


def read_results(folder: Path) -> Iterator[dict[str, str]]:
    """The rows of `results.csv`, cell for cell as they were written."""
    path = folder / TABLE_FILE
    changed = InputError(f"{path} is not as it was written: UTF-8, with commas and the columns {listing(LEADING)}")
    with path.open(encoding="utf-8-sig", newline="") as file:
        try:
            for row in csv.DictReader(file, restval=""):
                if None in row or not all(name in row for name in LEADING):
                    raise changed
                yield row
        except (UnicodeDecodeError, csv.Error):
            raise changed from None


def read_entries(folder: Path) -> list[Entry]:
    """The table of a `segment` run, then what a run that was cut short has finished since it was written."""
    has_table = (folder / TABLE_FILE).exists()
    records = {_as_written(stem): record for stem, record in read_records(folder).items()}
    claims = read_claims(folder)
    if unfinished := [claim["source"] for stem, claim in claims.items() if _as_written(stem) not in records]:
        logger.warning("%s is unfinished, and has no masks yet for %s", folder, listing(unfinished, 3))
    failed: dict[str, deque[str]] = defaultdict(deque)  # such a row names no mask
    for stem, record in records.items():
        if "mask" not in record.row:
            failed[_as_written(record.row["input"])].append(stem)

    entries = []
    for row in read_results(folder) if has_table else []:
        twins = failed[_as_written(row["input"])] if not row["mask"] else None
        stem = twins.popleft() if twins else OUTPUT_ENDING.sub("", _as_written(row["mask"]))
        entries.append(Entry(row, records.pop(stem, None)))
    for record in records.values():  # `segment` itself drops an earlier input that failed or is gone
        if not has_table or ("mask" in record.row and os.path.exists(claims[record.stem]["source"])):
            entries.append(Entry(with_user_columns(record.row, record.columns), record))
    return entries


def _as_written(path: str) -> str:
    """A path as the table spells it, less the `./` that keeps it from being a formula."""
    return path.encode(errors="backslashreplace").decode().removeprefix("./")
