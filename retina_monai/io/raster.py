"""JPEG, PNG, PPM, GIF, BMP, WebP, JPEG 2000 and AVIF. Pillow reads the header; faster decoders, the pixels."""

import io
import struct
from typing import BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image

from retina_monai.errors import InputError
from retina_monai.io import jpeg
from retina_monai.io.faults import damaged, library_faults, silence
from retina_monai.io.picture import MAX_PIXELS, Picture, check_size, upright

FORMATS = ("JPEG", "PNG", "PPM", "GIF", "BMP", "WEBP", "JPEG2000", "AVIF")
AS_STORED = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
MP_ENTRIES = 0xB002
MM_PER_JFIF_UNIT = {1: 25.4, 2: 10.0}

Image.init()
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # OpenCV 4.11, the last for numpy 1, has it at the top
silence("PIL")


def decode(file: BinaryIO) -> Picture:
    readable = [name for name in FORMATS if name in Image.OPEN]
    try:
        header = Image.open(file, formats=readable)
    except Image.DecompressionBombError:
        raise InputError(f"the image is past the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except Image.UnidentifiedImageError:
        file.seek(0)
        if file.read(len(jpeg.START)) == jpeg.START:  # Pillow opens only those of 8 bits
            data = jpeg.START + file.read()
            return upright(jpeg.decode_jpeg(data), None, _orientation(jpeg.exif(data)), (1, 1))
        raise InputError("the file is damaged, or is not an image in a format that can be read") from None
    with library_faults(damaged(str(header.format))):
        check_size(header.height, header.width, _count_frames(header))
        file.seek(0)
        data = file.read()
        pixels = _pixels(data, str(header.format))
        header = Image.open(io.BytesIO(data), formats=readable)  # Pillow can't decode from a gzip stream
        alpha = np.asarray(header.convert("RGBA").getchannel("A")) if header.has_transparency_data else None
        if header.format == "PNG" and b"eXIf" in data[-(2**16) :]:
            header.load()  # Pillow comes upon what follows the pixels only by decoding them
        return upright(pixels, alpha, _orientation(header.info.get("exif", b"")), _spacing(header))


def _pixels(data: bytes, kind: str) -> np.ndarray:
    if kind in ("JPEG", "MPO"):
        return jpeg.decode_jpeg(data)
    if kind == "GIF":  # not every build of OpenCV reads it
        return np.array(Image.open(io.BytesIO(data)).convert("RGB"))
    is_unfinished = kind in ("WEBP", "JPEG2000") and data.endswith(bytes(256))  # these would decode the zeros
    pixels = None if is_unfinished else cv2.imdecode(np.frombuffer(data, np.uint8), AS_STORED)
    if pixels is None:
        raise damaged(kind)
    return pixels


def _count_frames(header: Image.Image) -> int:
    if header.format == "MPO":  # previews and gain maps are the same picture again, and don't count
        kinds = [entry["Attribute"]["MPType"] for entry in header.mpinfo[MP_ENTRIES]]  # type: ignore[attr-defined]
        return 1 + sum(kind.startswith("Multi-Frame") for kind in kinds[1:])
    return getattr(header, "n_frames", 1)


def _orientation(block: bytes) -> int | None:
    exif = Image.Exif()
    try:
        exif.load(block)
        return exif.get(ExifTags.Base.Orientation)
    except (SyntaxError, struct.error):
        return None  # as viewers do


def _spacing(header: Image.Image) -> tuple[float, float]:
    """ITK takes a JPEG's print density for its spacing, so a mask must do the same to lie on it."""
    unit = MM_PER_JFIF_UNIT.get(header.info.get("jfif_unit", 0))
    across, down = header.info.get("jfif_density", (0, 0))
    return (unit / across, unit / down) if unit and across and down else (1, 1)
