"""A PNG's chunks, checked or written. libpng unpacks every one of them to its end, needed or not."""

import struct
import zlib
from typing import Any

import numpy as np

from retina_monai.io.limits import MAX_READS, too_much

SIGNATURE = b"\x89PNG\r\n\x1a\n"
GREY, PALETTE, RGBA = 0, 3, 6  # colour types
MAX_TEXTS = 200  # that may be compressed
METADATA = (b"eXIf", b"XML:com.adobe.xmp", b"Raw profile type exif")


def check_chunks(data: bytes) -> bool:
    """Refuse a file with far more in it than its image. Returns whether an orientation may follow the pixels."""
    columns, rows, bits = struct.unpack_from(">IIB", data, 16)
    position, packed, texts, has_late_metadata = len(SIGNATURE), 0, 0, False
    for _ in range(MAX_READS):
        if position + 8 > len(data) or data.startswith(b"IEND", position + 4):
            break
        length, name = struct.unpack_from(">I4s", data, position)
        texts += name in (b"zTXt", b"iTXt")
        if name == b"IDAT":
            packed += min(length, len(data) - position)
        elif packed:
            has_late_metadata |= name in METADATA or data.startswith(METADATA, position + 8)
        position += length + 12
    else:
        raise too_much()
    if packed > rows * (columns * max(bits, 8) + 64) + 2**16 or texts > MAX_TEXTS:
        raise too_much()  # the first is twice what RGBA takes uncompressed
    return has_late_metadata


def header(rows: int, columns: int, bits: int, colour_type: int = GREY) -> bytes:
    return SIGNATURE + _chunk(b"IHDR", struct.pack(">IIBB3x", columns, rows, bits, colour_type))


def encode_few_values(plane: np.ndarray, palette: bytes = b"") -> bytes:
    """Grey of 8 or 16 bits, or indices into a palette of RGB bytes.

    Few values pack best unfiltered, and libdeflate does that in under half of libpng's time.
    """
    import imagecodecs

    samples = np.ascontiguousarray(plane, plane.dtype.newbyteorder(">")).view(np.uint8)
    rows: Any = np.pad(samples, [(0, 0), (1, 0)])  # each starts with its filter's number
    packed = bytes(imagecodecs.deflate_encode(rows, level=1))
    start = header(len(plane), plane.shape[1], 8 * plane.itemsize, PALETTE if palette else GREY)
    return start + (_chunk(b"PLTE", palette) if palette else b"") + _chunk(b"IDAT", packed) + _chunk(b"IEND")


def _chunk(name: bytes, body: bytes = b"") -> bytes:
    return len(body).to_bytes(4) + name + body + zlib.crc32(body, zlib.crc32(name)).to_bytes(4)
