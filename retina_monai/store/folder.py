"""A result folder of `segment`, opened to read."""

import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from retina_monai.core.columns import Row
from retina_monai.errors import listing
from retina_monai.store import format1
from retina_monai.store.database import Database
from retina_monai.store.moving import relocated
from retina_monai.store.names import DATABASE, TABLE_FILE, TRANSIT
from retina_monai.store.record import Record, Stamp
from retina_monai.store.runs import Maker, is_format_1, maker_text, read_run
from retina_monai.store.stamps import content_of
from retina_monai.store.table import DECISION, REVISION, Pace, row_of, rows_of
from retina_monai.store.typed import Edition, has_seen, is_readable, read_typed

STAGED_TABLE = f"{TRANSIT}/{TABLE_FILE}"

logger = logging.getLogger(__name__)


class ResultFolder:
    """Its records, of either format, with what people have typed into the table. `Store` opens one to write."""

    def __init__(
        self, root: Path, records: dict[int, Record], facts: dict[str, Any], database: Database | None
    ) -> None:
        self.root, self.records, self.database = root, records, database
        self.makers: dict[str, Maker] = facts.get("makers", {})
        self.options: dict[str, Any] = facts.get("options", {})
        self.order: list[int] = facts.get("order", [])  # the ids of the table's rows
        self.corrections: dict[str, dict[str, str]] = facts.get("corrections", {})  # by pixel hash, then by layer
        self.labels: dict[str, str] = facts.get("labels", {})  # by a final label's digest, its photograph
        self.home = os.path.realpath(root)
        old_home = facts.get("home", self.home)
        self.relocated = relocated(records.values(), old_home, self.home) if old_home != self.home else []
        self.records |= {record.id: record for record in self.relocated}
        self.deleted_lines: set[int] = set()  # the rows that a person's table no longer has
        has_come = facts.get("next_edition") and not (root / STAGED_TABLE).exists()
        self.edition = Edition(**facts.get("next_edition" if has_come else "edition", {}))
        self.table_stamp: Stamp = []  # as the table was when it was last read or written

    @classmethod
    @contextmanager
    def read(cls, root: Path) -> Iterator[Self]:
        """Changes nothing, so it works on a busy folder and on one that can't be written."""
        if is_format_1(root):
            folder = cls(root, *format1.read(root, read_run(root) or {}), None)
            folder.read_typed()
            yield folder
            return
        with closing(Database(root / DATABASE)) as database:
            folder = cls(root, *database.load(), database)
            folder.read_typed()
            yield folder

    def read_typed(self) -> list[Record]:
        """Bring the records up to date with the table, and return those that changed."""
        table = self.root / TABLE_FILE
        if not is_readable(table) or (digest := content_of(str(table))) == self.edition.digest:
            return []
        texts, written, changed = self.maker_texts(), set(self.edition.columns), []
        overruled = []

        def given(number: int) -> Row:
            return row_of(self.records[number], texts, with_typed=False)

        lines = read_typed(table, self.edition, self.records, given)
        self.deleted_lines = {number for number, _, _ in self.edition.rows} - lines.keys()
        for number, typed in lines.items():
            record = self.records[number]
            reviewed, decided = record.reviewed, {name: typed.pop(name) for name in record.reviewed if name in typed}
            if reviewed and has_seen(decided, reviewed):
                reviewed = reviewed | decided | {REVISION: reviewed[REVISION]}
            elif reviewed and decided.get(DECISION, "") != reviewed[DECISION]:
                overruled.append(record.input)
            # An empty cell is kept only to hold a person's own column open.
            typed = {name: cell for name, cell in typed.items() if cell or name in record.typed or name not in written}
            if (record.typed, record.reviewed) != (typed, reviewed):
                changed.append(replace(record, typed=typed, reviewed=reviewed))
        self.records |= {record.id: record for record in changed}
        if overruled:
            logger.warning("%s is older than the review of %s, whose decisions stay.", table, listing(overruled, 3))
        self.edition = replace(self.edition, digest=digest)
        return changed

    def listed(self) -> list[Record]:
        """Those of the table, in its order."""
        return [self.records[number] for number in self.order]

    def rows(self, records: list[Record] | None = None, pace: Pace = iter) -> list[Row]:
        return list(rows_of(pace(self.listed() if records is None else records), self.maker_texts()))

    def segments(self, record: Record) -> bytes | None:
        """Packed, or None if the row has not been measured."""
        return self.database.segments(record) if self.database else None

    def maker_texts(self) -> dict[str, str]:
        return {name: maker_text(maker) for name, maker in self.makers.items()}
