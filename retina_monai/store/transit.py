"""Moving files so that, wherever a run is killed, the folder can be brought into line with its records.

New files are written into `records/transit/`, and files that are to move or go are parked there. Then the records are
saved, and only then does each file go where its record says. After a kill, that last step is simply taken again.
"""

import contextlib
import errno
import logging
import os
import re
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from retina_monai.store.names import CORRECTIONS, TRANSIT
from retina_monai.store.record import Record
from retina_monai.store.stamps import digest, output_stamp

NAME = re.compile(r"(\d+)-([0-9a-f]*)(_.+)")
FAULTS_OF_ONE_NAME = (errno.ENAMETOOLONG, errno.EINVAL, errno.EEXIST, errno.ENOTDIR, errno.EISDIR)
FLUSHING_THREADS = 8  # a disk takes little longer over several files at once than over one

logger = logging.getLogger(__name__)


def in_transit(root: Path, record: Record, ending: str) -> Path:
    return root / TRANSIT / f"{record.id}-{record.files[ending].digest}{ending}"


def park(root: Path, record: Record, endings: Iterable[str]) -> list[Path]:
    parked = []
    for ending in endings:
        with contextlib.suppress(FileNotFoundError):
            parked.append((root / (record.stem + ending)).replace(in_transit(root, record, ending)))
    return parked


def evict(root: Path, record: Record, ending: str) -> list[Path]:
    """Make room. What is there, and is not the file that the record knows, is someone's work and is kept."""
    path = root / (record.stem + ending)
    if not (stamp := output_stamp(str(path))):
        return []
    if ending in record.files and stamp == record.files[ending].stamp:
        return park(root, record, [ending])
    if not (data := path.read_bytes()).strip(b"\0"):  # as a power cut leaves it
        path.unlink()
        return []
    (root / CORRECTIONS).mkdir(exist_ok=True)
    logger.warning(
        "%s could not be used, and is kept as %s", path, path.replace(root / CORRECTIONS / (digest(data) + ending))
    )
    return []


def flush(root: Path, files: Iterable[Path]) -> None:
    """To the disk itself, before any record counts on them."""
    with ThreadPoolExecutor(FLUSHING_THREADS) as pool:
        list(pool.map(_flush_file, files))
    with contextlib.suppress(OSError):  # not every system can do so for a folder
        descriptor = os.open(root / TRANSIT, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _flush_file(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def settle(root: Path, paths: Iterable[Path], records: Mapping[int, Record]) -> dict[int, str]:
    """Put each file where its record says, and delete those that no record wants. Returns faults by record."""
    faults = {}
    for path in dict.fromkeys(paths):
        number, its_digest, ending = name.groups() if (name := NAME.fullmatch(path.name)) else (0, "", "")
        record = records.get(int(number))
        is_wanted = record and ending in record.files and record.files[ending].digest == its_digest
        if record and is_wanted and not os.path.lexists(target := root / (record.stem + ending)):
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                path.replace(target)
                continue
            except OSError as error:
                if error.errno not in FAULTS_OF_ONE_NAME:
                    raise
                faults[record.id] = f"{target} can't be written ({error.strerror})"
        path.unlink()
    return faults


def remove_empty_folders(root: Path, stems: Iterable[str]) -> None:
    """A folder may be named after a participant."""
    for folder in sorted({parent for stem in stems for parent in Path(stem).parents[:-1]}, reverse=True):
        with contextlib.suppress(OSError):
            (root / folder).rmdir()
