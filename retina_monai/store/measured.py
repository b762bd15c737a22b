"""An output folder of `measure`: a table of masks that lie elsewhere, which each run replaces."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from retina_monai.core.columns import Row
from retina_monai.errors import InputError, listing
from retina_monai.io.tables import read_table
from retina_monai.store.lock import locked
from retina_monai.store.names import RUN_FILE, SEGMENTS_FILE, TABLE_FILE
from retina_monai.store.runs import read_run, write_run
from retina_monai.store.segments import write_segments
from retina_monai.store.table import DECISION, OWN_COLUMNS, REASON, Summary, add_cells, as_key, columns_of, write_rows
from retina_monai.store.typed import is_readable, unguarded

COMMAND = "measure"


class MeasuredFolder:
    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    @contextmanager
    def open(cls, root: Path) -> Iterator[Self]:
        """No table but an earlier one of `measure` is ever replaced."""
        if root.exists() and not root.is_dir():
            raise InputError(f"{root} is a file, not a folder")
        if (earlier := read_run(root)) and earlier.get("command") != COMMAND:
            raise InputError(f"{root} holds the results of other masks than these; choose another folder")
        if not earlier and (taken := [name for name in (RUN_FILE, TABLE_FILE) if (root / name).exists()]):
            raise InputError(f"{root / taken[0]} is not from `measure` and would be replaced; choose another folder")
        with locked(root):
            yield cls(root)

    def publish(self, rows: list[Row], segments: list[bytes | None], run: Mapping[str, Any]) -> Summary:
        """`segments` has each row's, packed."""
        columns = columns_of(rows)
        self._add_typed(rows, (read_run(self.root) or {}).get("columns", columns))
        write_run(self.root, {"command": COMMAND, **run, "columns": columns})
        write_rows(self.root / TABLE_FILE, rows)
        images = ((row["input"], packed) for row, packed in zip(rows, segments, strict=True) if packed)
        write_segments(self.root, self.root / f".{SEGMENTS_FILE}", images)
        return Summary(self.root / TABLE_FILE, Counter(row["status"] for row in rows))

    def _add_typed(self, rows: list[Row], written: list[str]) -> None:
        table, by_input, lost = self.root / TABLE_FILE, {as_key(row["input"]): row for row in rows}, []
        ours = {*OWN_COLUMNS, *written, "photograph"} - {DECISION, REASON}
        for old in read_table(table, ["input"]).values() if is_readable(table) else ():
            typed = {unguarded(name): unguarded(cell) for name, cell in old.items() if name not in ours}
            if row := by_input.get(as_key(old["input"])):
                add_cells(row, {name: cell for name, cell in typed.items() if cell != row.get(name)}, "typed_")
            elif any(typed.values()):
                lost.append(old["input"])
        if lost:
            raise InputError(
                f"{table} has typed cells for {listing(lost, 3)}, which would be lost; choose another folder"
            )
