"""JPEG 2000 streams, alone or inside DICOM and TIFF."""

import struct
from dataclasses import dataclass

from retina_monai.io.faults import damaged
from retina_monai.io.limits import check_size

START, CODING_STYLE = b"\xff\x4f\xff\x51", b"\xff\x52"
MAX_TILE_PARTS = 50_000  # tiles times components; OpenJPEG sets memory aside for each before it decodes any


@dataclass(frozen=True)
class Codestream:
    rows: int
    columns: int
    components: int
    bits: int
    is_signed: bool
    has_colour_transform: bool


def describe(data: bytes) -> Codestream:
    """What the stream itself says, which counts for the decoder whatever its container says. Checks the limits."""
    start = _codestream_start(data)
    right, bottom, left, top, tile_width, tile_height, _, _, count, depth = struct.unpack_from(">8IHB", data, start + 8)
    rows, columns = bottom - top, right - left
    check_size(rows, columns, itemsize=4, samples=count)  # OpenJPEG holds every sample in 32 bits
    if (rows // tile_height + 1) * (columns // tile_width + 1) * count > MAX_TILE_PARTS:
        raise damaged("JPEG 2000")
    is_transformed = data[data.index(CODING_STYLE, start) + 8] == 1
    return Codestream(rows, columns, count, depth % 128 + 1, depth >= 128, is_transformed)


def _codestream_start(data: bytes) -> int:
    """In a JP2 file, past the boxes before it, which may hold a preview."""
    return data.index(START, 0 if data.startswith(START) else data.index(b"jp2c"))
