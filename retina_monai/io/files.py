"""Finding, opening and safely writing files."""

import gzip
import importlib
import json
import os
import re
import stat
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

from retina_monai.errors import InputError
from retina_monai.io.faults import damaged, library_faults
from retina_monai.io.limits import MAX_BYTES, Metered
from retina_monai.io.packed import chunks_of, unpacked
from retina_monai.io.picture import Picture

# Some of these can't be read. They are listed so that they get a row that says so.
IMAGE_SUFFIX = re.compile(
    r"\.(jpe?g|jpe|jfif|png|tiff?|p[pgbn]m|gif|bmp|webp|jp2|j2k|avif|dcm|dicom|nii|nrrd"
    r"|nhdr|mh[ad]|hei[cf]|jxl|psd|dng|cr[23]|nef|arw|e2e|fda)(\.gz)?$",
    re.IGNORECASE,
)
SIGNATURE_BYTES = 348
# Each name, in lower case, is a module of this package. It is imported, with its libraries, when such a file is met.
# DICOM comes first, as its preamble may be a TIFF header. Old files lack the preamble and begin with group 2 or 8.
SIGNATURES = {
    "DICOM": rb".{128}DICM|\x02\0[\0\x01\x02\x10]\0(UL|OB|UI)|\x08\0[\0\x05\x08\x16]\0(UL|CS|UI|.\0\0\0)",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "NRRD": rb"NRRD000",
    "raster": rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|P[56]\s|\0\0\0\x0cjP  "
    rb"|\xff\x4f\xff\x51|\0\0..ftypavif",
    "NIfTI": rb".{344}n\+1\0|....n\+2\0",
}


def read_picture(path: Path) -> Picture:
    """Decode a file by what it holds, whatever its suffix says."""
    try:
        with _unzipped(path) as file:
            if not (start := file.read(SIGNATURE_BYTES)):
                raise InputError("the file is empty")
            kind = _kind(start) or "raster"
            with library_faults(damaged("image" if kind == "raster" else kind)):
                file.seek(0)
                return importlib.import_module(f"retina_monai.io.{kind.lower()}").decode(file)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("the gzip data is damaged or cut short") from None
    except OSError as error:
        raise InputError(f"the file can't be opened ({error.strerror})") from None


@contextmanager
def _unzipped(path: Path, *, to_the_end: bool = True) -> Iterator[Metered]:
    """A stream, so that a header can be refused before the rest is read."""
    if "\0" in str(path) or not stat.S_ISREG(path.stat().st_mode):  # opening a pipe would wait for ever
        raise InputError("the path is not that of a file")
    with path.open("rb") as file:
        stream = Metered(file)
        if file.peek(2).startswith(b"\x1f\x8b"):
            stream.allow(MAX_BYTES)
            with unpacked(chunks_of(gzip.GzipFile(fileobj=stream)), to_the_end=to_the_end) as plain:
                yield plain
        else:
            yield stream


def _kind(start: bytes) -> str | None:
    return next((kind for kind, signature in SIGNATURES.items() if re.match(signature, start, re.DOTALL)), None)


def split_suffix(path: PurePath) -> tuple[str, str]:
    """("a/b", ".ppm.gz") for "a/b.ppm.gz". What is no image's suffix, as in a DICOM UID, stays in the stem."""
    stem = without_suffix(name := path.as_posix())
    return stem, name[len(stem) :]


def without_suffix(name: str) -> str:
    return name[: found.start()] if (found := IMAGE_SUFFIX.search(name)) else name


def is_image(path: Path) -> bool:
    if split_suffix(path)[1]:
        return True
    if not path.is_file() or path.name.upper() == "DICOMDIR":
        return False
    try:
        with _unzipped(path, to_the_end=False) as file:
            return _kind(file.read(SIGNATURE_BYTES)) is not None
    except (OSError, EOFError, zlib.error, InputError):
        return True  # it may be one, so it gets a row


def find_images(folder: Path, parents: tuple[tuple[int, int], ...] = ()) -> list[Path]:
    """Images below a folder, in order of name, through links but not round them. Hidden files are left out."""
    try:
        status = folder.stat()
        if (identity := (status.st_dev, status.st_ino)) in parents:
            return []
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"{folder} can't be listed ({error.strerror})") from None
    images = []
    for entry in entries:
        if (name := entry.name).startswith(".") or name in ("__MACOSX", "$RECYCLE.BIN", "lost+found"):
            continue
        if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # the entry would raise on a circular link
            images += find_images(folder / name, (*parents, identity))
        elif IMAGE_SUFFIX.search(name) or is_image(folder / name):
            images.append(folder / name)
    return images


def names_below(folder: Path, files: list[Path]) -> list[str]:
    """As `relative_to` and `as_posix` give them, which take ten times as long."""
    depth = len(folder.parts)
    return ["/".join(path.parts[depth:]) for path in files]


def write_atomically(path: Path, data: bytes) -> None:
    """After a kill, a power cut or a full disk, `path` holds either what it held or all of `data`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}-{threading.get_ident()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None


def write_json(path: Path, content: object) -> None:
    write_atomically(path, (json.dumps(content, indent=2) + "\n").encode())
