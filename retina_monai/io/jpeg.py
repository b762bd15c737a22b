"""JPEG streams, alone or inside DICOM.

libjpeg only warns about damaged data and makes up the rest of the picture, so here a warning is an error.
The harmless oddities of real cameras, about which it warns too, are put right first.
"""

import re
import struct
from dataclasses import dataclass

import numpy as np
import simplejpeg

from retina_monai.io.faults import damaged
from retina_monai.io.limits import check_size

MARKER = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])")
START, END = b"\xff\xd8", b"\xff\xd9"
HUFFMAN, SCAN, JFIF, APP1, ADOBE, JPEG_LS = 0xC4, 0xDA, 0xE0, 0xE1, 0xEE, 0xF7
SEQUENTIAL, LOSSLESS = (0xC0, 0xC1, 0xC9), (0xC3, 0xCB)
FRAMES = (*SEQUENTIAL, *LOSSLESS, 0xC2, 0xCA)
SPARE_BYTES = 8  # fewer than a block of picture takes
MAX_SEGMENTS = 10_000
MAX_SCANS = 200  # encoders make about ten, and each is a pass over the whole picture
BLOCKS = {"exif": b"Exif", "xmp": b"http://ns.adobe.com/xap/1.0/"}  # Pillow's name for each, and how it begins


@dataclass(frozen=True)
class Frame:
    bits: int
    rows: int
    columns: int
    is_lossless: bool


def describe(data: bytes) -> Frame:
    """What a JPEG or JPEG-LS stream itself says, whatever its container says. Checks the limits."""
    process, frame = next(segment for segment in _split(data)[0] if segment[0] in (*FRAMES, JPEG_LS))
    bits, rows, columns, samples = struct.unpack_from(">BHHB", frame)
    check_size(rows, columns, itemsize=1 + (bits > 8), samples=samples)
    return Frame(bits, rows, columns, process in LOSSLESS)


def decode_jpeg(data: bytes, *, said_to_be_rgb: bool = False) -> np.ndarray:
    """RGB from a lossy stream, and the stored components from a lossless one.

    Args:
        said_to_be_rgb: the container's word, which counts where the stream does not name its colour space.
    """
    segments, scans = _split(data)
    process, frame = next(segment for segment in segments if segment[0] in FRAMES)
    bits = describe(data).bits
    if process not in SEQUENTIAL and scans.partition(END)[0].count(bytes([0xFF, SCAN])) > MAX_SCANS:
        raise damaged("JPEG")
    transform = 0 if process in LOSSLESS else _colour_transform(segments, frame, said_to_be_rgb)
    *tables, (_, scan) = (segment for segment in segments if segment[0] < JFIF)
    scan = scan[:-3] + b"\0\x3f\0" if process in SEQUENTIAL else scan  # some cameras leave these constants zero
    kept = [(ADOBE, b"Adobe\0\x64\0\0\0\0" + bytes([transform])), *tables, (SCAN, scan)]
    head = START + b"".join(struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body for marker, body in kept)
    if process in SEQUENTIAL and _has_a_hole(segments, scans):
        raise damaged("JPEG")
    if bits != 8:
        import imagecodecs

        if END not in scans:
            raise damaged("JPEG")
        return imagecodecs.jpeg8_decode(head + scans)
    # An unfinished copy ends in zeros, which would decode as picture. A single scan is whole without its end mark.
    stream = b"".join([head, scans.rstrip(b"\0"), END * (process in SEQUENTIAL)])
    colours = "GRAY" if frame[5] == 1 else "RGB"
    try:
        return simplejpeg.decode_jpeg(stream, colours, strict=True)
    except ValueError as error:
        if not _is_only_padded(stream[len(head) :], str(error)):
            raise damaged("JPEG") from None
    return simplejpeg.decode_jpeg(stream, colours, strict=False)


def metadata(data: bytes) -> dict[str, bytes]:
    bodies = [body for marker, body in reversed(_split(data)[0]) if marker == APP1]
    return {name: body for name, start in BLOCKS.items() for body in bodies if body.startswith(start)}


def _split(data: bytes) -> tuple[list[tuple[int, bytes]], bytes]:
    """The segments up to the first scan's header, without the stray bytes between them, and all that follows."""
    segments: list[tuple[int, bytes]] = []
    position = len(START)
    while len(segments) < MAX_SEGMENTS and (found := MARKER.search(data, position)):
        position = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
        segments.append((found[1][0], data[found.end() + 2 : position]))
        if found[1][0] == SCAN:
            return segments, data[position:]
    raise damaged("JPEG")


def _colour_transform(segments: list[tuple[int, bytes]], frame: bytes, said_to_be_rgb: bool) -> int:
    """Adobe's code for what is stored: 0 the colours themselves, 1 YCbCr, 2 YCCK."""
    adobe = [body[11] for marker, body in segments if marker == ADOBE and body[:5] == b"Adobe" and len(body) > 11]
    names, sampling = frame[6::3], frame[7::3]
    if len(names) != 3:
        return 2 * any(adobe)
    if any(marker == JFIF and body.startswith(b"JFIF") for marker, body in segments):
        return 1
    if adobe:
        return int(any(adobe))
    return int(names.upper() != b"RGB" and not (said_to_be_rgb and len(set(sampling)) == 1))


def _has_a_hole(segments: list[tuple[int, bytes]], scans: bytes) -> bool:
    """A lost sector reads as zeros, which decode as stripes. Only where zero codes "end of block" are they picture."""
    words = np.frombuffer(scans, np.uint64, len(scans) // 8)
    if words[::16].all() or bytes(256) not in scans.partition(END)[0].rstrip(b"\0"):
        return False
    tables = b"".join(body for marker, body in segments if marker == HUFFMAN)
    while tables and tables[0] != 0x10:  # the luminance's AC table: this byte, 16 counts, then the symbols
        tables = tables[17 + sum(tables[1:17]) :]
    return any(tables[17:18])


def _is_only_padded(scans: bytes, warning: str) -> bool:
    """Bytes that are left over are a camera's padding, or else picture that a decoder out of step never reached."""
    found = re.search(r"(\d+) extraneous bytes before marker 0xd9", warning)
    if not found:
        return False
    end, spare = scans.index(END), int(found[1])
    return spare <= SPARE_BYTES or len(set(scans[end - spare : end])) == 1
