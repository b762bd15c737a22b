"""Telling whether a file has changed: at a glance by its stamp, and for certain by its digest."""

import hashlib
import os
import stat

from retina_monai.store.record import Stamp

DIGEST_LENGTH = 16


def photograph_stamp(path: str, *, follow_links: bool = True) -> Stamp:
    """Programs can set a file's time of modification, but not its time of change, which a rename moves too."""
    try:
        status = os.stat(path, follow_symlinks=follow_links)
    except (OSError, ValueError):
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns] * stat.S_ISREG(status.st_mode)


def output_stamp(path: str) -> Stamp:
    """It stays the same as the store moves the file into place."""
    return photograph_stamp(path)[:3]


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:DIGEST_LENGTH]


def content_of(path: str) -> str:
    """Empty if the file can't be read."""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[: 2 * DIGEST_LENGTH]
    except OSError:
        return ""
