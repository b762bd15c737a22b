"""The journal: a line for each finished image, from which a run resumes and the table is made."""

import json
import os
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from retina_monai.core.field import FieldOfView
from retina_monai.results.folder import RECORDS


@dataclass(slots=True)
class Record:
    stem: str
    row: dict[str, Any]  # the image's cells of the table
    stamp: list[Any] = field(default_factory=list)  # what the result depends on: the input file and its scale
    endings: list[str] = field(default_factory=list)  # of the files written, after the stem
    pixel_hash: str = ""
    mask_hashes: dict[str, str] = field(default_factory=dict)  # by ending, to tell a mask that was edited since
    shape: list[int] = field(default_factory=list)
    outline: str = ""  # as text, which takes a tenth of the memory
    is_scale_known: bool = False
    columns: dict[str, str] = field(default_factory=dict)  # a cohort table's own cells

    @property
    def fov(self) -> FieldOfView:
        return FieldOfView(np.array(json.loads(self.outline)), self.row["fov_diameter_px"], self.is_scale_known)

    @fov.setter
    def fov(self, fov: FieldOfView) -> None:
        self.outline, self.is_scale_known = json.dumps(fov.outline.tolist(), separators=(",", ":")), fov.is_scale_known


def read_records(folder: Path) -> dict[str, Record]:
    """The latest record of each stem."""
    return {record.stem: record for path in sorted((folder / RECORDS).glob("*.jsonl")) for record in _read(path)}


def _read(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        for line in file:
            if line.endswith(b"}\n") and b"\0" not in line:  # else a kill, a full disk or a power cut spoilt it
                record = Record(**json.loads(line))
                record.row = {sys.intern(name): cell for name, cell in record.row.items()}  # one copy for all rows
                yield record


def append_records(folder: Path, records: Iterable[Record]) -> None:
    """Each process writes a file of its own, so that no lock is needed, even between machines."""
    number = len(list((folder / RECORDS).glob("*.jsonl")))
    path = folder / RECORDS / f"{number:06}-{time.time_ns()}-{os.getpid()}.jsonl"
    for record in records:
        with path.open("a", encoding="ascii", newline="\n") as file:
            file.write(json.dumps(asdict(record)) + "\n")
