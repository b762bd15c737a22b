"""`segments.csv`: a row for each vessel segment. A cohort has millions, so each image's are kept as packed text."""

import codecs
import os
import zlib
from collections.abc import Iterable
from pathlib import Path

from retina_monai.core.columns import Row
from retina_monai.errors import InputError
from retina_monai.io.tables import as_csv
from retina_monai.measure import SEGMENT_COLUMNS
from retina_monai.store.names import SEGMENTS_FILE
from retina_monai.store.table import with_inert_paths
from retina_monai.store.typed import is_readable

LINE_END = b"\r\n"
HEADER = codecs.BOM_UTF8 + as_csv([["input", *SEGMENT_COLUMNS]])
MARK = b"input,segment,"


def pack(segments: list[Row]) -> bytes:
    return zlib.compress(as_csv([segment.get(name) for name in SEGMENT_COLUMNS] for segment in segments), 1)


def is_ours(root: Path) -> bool:
    if not (path := root / SEGMENTS_FILE).is_file():
        return False
    with path.open("rb") as file:
        return MARK in file.read(64).replace(b";", b",").replace(b'"', b"")


def write_segments(root: Path, staged: Path, images: Iterable[tuple[str, bytes]]) -> None:
    """`images` has each one's input and its packed segments."""
    if is_readable(root / SEGMENTS_FILE) and not is_ours(root):
        raise InputError(f"{root / SEGMENTS_FILE} is not from retina-monai and would be replaced; move it first")
    with staged.open("wb") as file:
        file.write(HEADER)
        for name, packed in images:
            start = as_csv([[next(with_inert_paths([{"input": name}]))["input"], ""]]).removesuffix(LINE_END)
            file.writelines(start + line for line in zlib.decompress(packed).splitlines(keepends=True))
        file.flush()
        os.fsync(file.fileno())
    staged.replace(root / SEGMENTS_FILE)
