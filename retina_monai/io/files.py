"""Finding, opening and safely writing files."""

import gzip
import json
import os
import re
import threading
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePath

from retina_monai.errors import InputError
from retina_monai.io.picture import MAX_PIXELS, Picture
from retina_monai.io.raster import decode_raster

MAX_BYTES = 8 * MAX_PIXELS  # 16-bit RGBA
# Some of these can't be read. They are listed so that they get a row that says so.
IMAGE_SUFFIX = re.compile(
    r"\.(jpe?g|jpe|jfif|png|tiff?|p[pgbn]m|gif|bmp|webp|jp2|j2k|avif|dcm|dicom|nii|nrrd"
    r"|nhdr|mh[ad]|hei[cf]|jxl|psd|dng|cr[23]|nef|arw|e2e|fda)(\.gz)?$",
    re.IGNORECASE,
)
SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*", b"GIF8", b"NRRD")


def read_picture(path: Path) -> Picture:
    """Decode a file by what it holds, whatever its suffix says."""
    return decode_raster(_read_bytes(path))


def _read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"the file is past the limit of {MAX_BYTES / 1e9:g} GB")
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            with gzip.open(path) as file:
                data = file.read(MAX_BYTES)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("the gzip data is damaged or cut short") from None
    except OSError as error:
        raise InputError(f"the file can't be opened ({error.strerror})") from None
    if not data:
        raise InputError("the file is empty")
    return data


def split_suffix(path: PurePath) -> tuple[str, str]:
    """("a/b", ".ppm.gz") for "a/b.ppm.gz". What is no image's suffix, as in a DICOM UID, stays in the stem."""
    name = path.as_posix()
    return (name[: found.start()], found[0]) if (found := IMAGE_SUFFIX.search(name)) else (name, "")


def is_image(path: Path) -> bool:
    if split_suffix(path)[1]:
        return True
    if not path.is_file() or path.name.upper() == "DICOMDIR":
        return False
    try:
        with path.open("rb") as file:
            start = file.read(132)
    except OSError:
        return True  # it may be one, so it gets a row
    return start.startswith(SIGNATURES) or start[128:] == b"DICM"


def find_images(folder: Path, parents: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Images below a folder, in order of name, through links but not round them. Hidden files are left out."""
    if (real := folder.resolve()) in parents:
        return
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder} can't be listed ({error.strerror})") from None
    for path in paths:
        if path.name.startswith(".") or path.name in ("__MACOSX", "$RECYCLE.BIN", "lost+found"):
            continue
        if path.is_dir():
            yield from find_images(path, (*parents, real))
        elif is_image(path):
            yield path


def write_atomically(path: Path, data: bytes) -> None:
    """After a kill or a full disk, `path` holds either what it held or all of `data`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}-{threading.get_ident()}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None


def write_json(path: Path, content: object) -> None:
    write_atomically(path, (json.dumps(content, indent=2) + "\n").encode())
