"""Drawing a folder's tables from its records."""

import logging
from collections import Counter
from pathlib import Path

from retina_monai.core.columns import Row
from retina_monai.errors import InputError
from retina_monai.store.folder import STAGED_TABLE, ResultFolder
from retina_monai.store.names import REPORT_FILE, RETIRED, SEGMENTS_FILE, TABLE_FILE, TRANSIT
from retina_monai.store.segments import is_ours, write_segments
from retina_monai.store.stamps import content_of, output_stamp, photograph_stamp
from retina_monai.store.table import Pace, columns_of, write_rows
from retina_monai.store.typed import Edition

REPORT_SIGNATURE = "retina-monai cohort report"

logger = logging.getLogger(__name__)


def is_current(folder: ResultFolder) -> bool:
    has_segments = is_ours(folder.root) or "width_method" not in folder.edition.columns
    return has_segments and content_of(str(folder.root / TABLE_FILE)) == folder.edition.digest != ""


def publish(folder: ResultFolder, *, forget: bool, with_segments: bool, pace: Pace) -> None:
    """With `forget`, what has left the records also leaves every other file of ours."""
    assert folder.database
    root, stamp = folder.root, output_stamp(str(folder.root / TABLE_FILE))
    rows = folder.rows(pace=pace)
    write_rows(root / STAGED_TABLE, rows, pace)
    edition = edition_of(root / STAGED_TABLE, folder.order, rows, pace)
    if output_stamp(str(root / TABLE_FILE)) != stamp:
        raise InputError(f"{root / TABLE_FILE} was saved by another program while it was being rewritten; try again")
    # Typed cells are read back against the edition that they were typed into, so both are on record for the swap.
    folder.database.save(next_edition=vars(edition))
    with folder.database.lock:
        (root / STAGED_TABLE).replace(root / TABLE_FILE)
        folder.edition, folder.table_stamp = edition, photograph_stamp(str(root / TABLE_FILE))
    folder.database.save(edition=vars(edition), next_edition=None)
    if with_segments:
        _write_segments(folder, rows, pace)
    _write_retired(folder)
    if forget:
        folder.database.scrub()
        for partial in root.glob(".*-*.partial"):
            partial.unlink()
        if is_our_report(root / REPORT_FILE):
            (root / REPORT_FILE).unlink()
            logger.info("%s showed rows that have changed, and was removed.", root / REPORT_FILE)


def edition_of(table: Path, ids: list[int], rows: list[Row], pace: Pace = iter) -> Edition:
    return Edition(
        content_of(str(table)),
        columns_of(pace(rows)),
        [(number, row["input"], row.get("mask", "")) for number, row in zip(ids, rows, strict=True)],
        dict(Counter(row["status"] for row in rows)),
    )


def _write_segments(folder: ResultFolder, rows: list[Row], pace: Pace) -> None:
    measured = [record for record, row in zip(folder.listed(), rows, strict=True) if "width_method" in row]
    if measured or is_ours(folder.root):
        images = ((record.input, packed) for record in pace(measured) if (packed := folder.segments(record)))
        write_segments(folder.root, folder.root / TRANSIT / SEGMENTS_FILE, images)


def _write_retired(folder: ResultFolder) -> None:
    table = folder.root / RETIRED / TABLE_FILE
    if retired := [record for record in folder.records.values() if record.is_retired]:
        write_rows(table, folder.rows(retired))
    else:
        table.unlink(missing_ok=True)


def is_our_report(page: Path) -> bool:
    if not page.is_file():
        return False
    with page.open("rb") as file:
        return REPORT_SIGNATURE.encode() in file.read(8192)
