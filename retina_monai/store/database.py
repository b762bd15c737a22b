"""The records on disk: one SQLite file, which only the holder of the folder's lock writes."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from retina_monai.core.memory import collecting_paused
from retina_monai.errors import InputError
from retina_monai.store.record import Record

# No write-ahead log, which does not work on a shared disk. What is deleted is overwritten, as it may be a name.
SCHEMA = """
PRAGMA secure_delete = ON;
BEGIN;
CREATE TABLE IF NOT EXISTS records (id INTEGER PRIMARY KEY, files TEXT, record TEXT);
CREATE TABLE IF NOT EXISTS segments (id INTEGER PRIMARY KEY, segments BLOB);
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT);
COMMIT;
"""
PATIENCE_SECONDS = 120


class Database:
    """`facts` are what is known of the folder as a whole. Threads take turns by `lock`."""

    def __init__(self, path: Path) -> None:
        self.path, self.lock = path, threading.RLock()
        with self._faults():
            self._connection = sqlite3.connect(path, PATIENCE_SECONDS, check_same_thread=False)
            self._connection.executescript(SCHEMA)

    def close(self) -> None:
        self._connection.close()

    def load(self) -> tuple[dict[int, Record], dict[str, Any]]:
        with self._transaction() as connection, collecting_paused():
            facts = {name: json.loads(value) for name, value in connection.execute("SELECT * FROM facts")}
            rows = connection.execute("SELECT id, record FROM records")
            return {number: Record.from_json(text) for number, text in rows}, facts

    def files(self) -> set[str]:
        with self._transaction() as connection:
            return {name for (names,) in connection.execute("SELECT files FROM records") for name in json.loads(names)}

    def segments(self, record: Record) -> bytes | None:
        with self._faults():
            found = self._connection.execute("SELECT segments FROM segments WHERE id = ?", [record.id]).fetchone()
        return found[0] if found else None

    def save(
        self,
        records: Iterable[Record] = (),
        *,
        removed: Iterable[int] = (),
        segments: Mapping[int, bytes] | None = None,
        **facts: Any,
    ) -> None:
        """All of it or, after a kill or a power cut, none."""
        with self._transaction() as connection:
            gone = [[number] for number in removed]
            connection.executemany("DELETE FROM records WHERE id = ?", gone)
            connection.executemany("DELETE FROM segments WHERE id = ?", gone)
            connection.executemany("REPLACE INTO records VALUES (?, ?, ?)", map(_as_row, records))
            connection.executemany("REPLACE INTO segments VALUES (?, ?)", (segments or {}).items())
            values = ((name, json.dumps(value)) for name, value in facts.items())
            connection.executemany("REPLACE INTO facts VALUES (?, ?)", values)

    def scrub(self) -> None:
        """SQLite leaves stale copies of rows where it has moved them between pages."""
        with self._faults():
            self._connection.execute("VACUUM")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._faults(), self._connection:
            self._connection.execute("BEGIN")
            yield self._connection

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            with self.lock:
                yield
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.path}: {error}") from None


def _as_row(record: Record) -> tuple[int, str, str]:
    return record.id, json.dumps([record.stem + ending for ending in record.files]), record.to_json()
