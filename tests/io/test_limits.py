"""Small or sparse files that ask for gigabytes or for ever."""

import bz2
import gzip
import io
import os
import struct
import tracemalloc
import zlib

import imagecodecs
import nibabel
import numpy as np
import pydicom
import pytest
import tifffile
from pydicom import uid

from retina_monai.errors import InputError
from retina_monai.io.files import is_image, read_picture
from retina_monai.io.limits import MB
from tests.io.samples import GREY, RGB, chunk, dicom, pillow, tiff

JPEG, PNG, TIFF = pillow(RGB, "JPEG"), pillow(RGB, "PNG"), tiff(RGB)
GZIPPED_ZEROS = gzip.compress(bytes(10 * MB)) * 200
NRRD = b"NRRD0004\ntype: %s\ndimension: 2\nendian: little\nsizes: %d %d\nencoding: %s\n\n"
TOO_MUCH, TOO_DEEP = "far more data than its image needs", "past the limit of 1000 MB"


def deflated(megabytes_of_zeros, **attributes):
    """A DICOM whose data set ends in an element of so many zeros."""
    data = dicom(syntax=uid.DeflatedExplicitVRLittleEndian, **attributes)
    start, packer = 144 + int.from_bytes(data[140:144], "little"), zlib.compressobj(wbits=-15)
    body = zlib.decompress(data[start:], -15) + struct.pack("<HH2s2xI", 0x7FE1, 0x1000, b"OB", megabytes_of_zeros * MB)
    first, zeros = (packer.compress(part) + packer.flush(zlib.Z_FULL_FLUSH) for part in (body, bytes(MB)))
    return data[:start] + first + zeros * megabytes_of_zeros + packer.flush()


def nifti(side, dtype, slope=1):
    header = nibabel.Nifti1Header()
    header.set_data_shape((side, side))
    header.set_data_dtype(dtype)
    header.set_slope_inter(slope, 0)
    header["vox_offset"] = 352
    return header.binaryblock + bytes(4)


def retagged(data, **values):
    file = io.BytesIO(data)
    with tifffile.TiffFile(file) as opened:
        for name, value in values.items():
            opened.pages[0].tags[name].overwrite(value, dtype="I")
    return file.getvalue()


def chained(count, back_to=None, subfiletype=1):
    """A picture and `count` more directories, of which the last may point back."""
    data = bytearray(tiff(RGB, subfiletype=0))
    first = int.from_bytes(data[4:8], "little")
    link = first + 2 + 12 * data[first]
    tags = struct.pack("<HHHIIHHIIHHII", 3, 254, 4, 1, subfiletype, 256, 4, 1, 1, 257, 4, 1, 1)
    offsets = [first, *range(len(data), len(data) + 42 * count, 42)]
    links = [struct.pack("<I", offset) for offset in (*offsets[1:], 0 if back_to is None else offsets[back_to])]
    data[link : link + 4] = links[0]
    return bytes(data) + b"".join(tags + link for link in links[1:])


def resized(stream, marker, skip, size):
    start = stream.index(marker) + skip
    return stream[:start] + size + stream[start + len(size) :]


J2K = imagecodecs.jpeg2k_encode(RGB, codecformat="j2k")
LARGE_J2K = resized(J2K, b"\xff\x51", 6, struct.pack(">6I", 8000, 8000, 0, 0, 8000, 8000))
LARGE_SIDES = struct.pack(">HH", 14_000, 14_000)
PROGRESSIVE = pillow(RGB, "JPEG", progressive=True)
LARGE_PNG16 = chunk(b"IHDR", struct.pack(">IIBB3x", 14_000, 14_000, 16, 2))
BOMBS = {
    "deflated DICOM of 40,000 px": (deflated(1600, Rows=40_000, Columns=40_000), "200 megapixels"),
    "deflated DICOM with a long tail": (deflated(2000), TOO_MUCH),
    "deep DICOM": (dicom(Rows=14_000, Columns=14_000, BitsAllocated=32), TOO_DEEP),
    "DICOM around a larger JPEG": (
        dicom(stream=resized(JPEG, b"\xff\xc0", 5, LARGE_SIDES), syntax=uid.JPEGBaseline8Bit),
        "differ in size",
    ),
    "DICOM around a larger JPEG-LS": (
        dicom(stream=resized(imagecodecs.jpegls_encode(RGB), b"\xff\xf7", 5, LARGE_SIDES), syntax=uid.JPEGLSLossless),
        "differ in size",
    ),
    "DICOM around a larger JPEG 2000": (dicom(stream=LARGE_J2K, syntax=uid.JPEG2000), "differ in size"),
    "DICOM with endless runs": (
        dicom(GREY, "MONOCHROME2", stream=struct.pack("<II56x", 1, 64) + b"\x81\0" * 2 * MB, syntax=uid.RLELossless),
        "damaged",
    ),
    "gzipped JPEG and zeros": (gzip.compress(JPEG) + GZIPPED_ZEROS, TOO_MUCH),
    "gzipped NIfTI and zeros": (gzip.compress(nifti(100, "u1")) + GZIPPED_ZEROS, TOO_MUCH),
    "gzip of empty members": (gzip.compress(JPEG) + gzip.compress(b"") * 10**6, TOO_MUCH),
    "float64 NIfTI": (gzip.compress(nifti(14_000, "f8")) + GZIPPED_ZEROS, TOO_DEEP),
    "NIfTI scaled to float64": (nifti(14_000, "u1", slope=0.5), TOO_DEEP),
    "NIfTI without its pixels": (nifti(6000, "f8"), "cut short"),
    "float64 NRRD": (NRRD % (b"double", 14_000, 14_000, b"gzip") + GZIPPED_ZEROS, TOO_DEEP),
    "gzip NRRD": (NRRD % (b"uchar", 100, 100, b"gzip") + gzip.compress(bytes(150 * MB), 1), TOO_MUCH),
    "bzip2 NRRD": (NRRD % (b"uchar", 100, 100, b"bz2") + bz2.compress(bytes(MB)) * 2000, TOO_MUCH),
    "NRRD of endless axes": (NRRD.replace(b"%d %d", b"9 " * 100_000) % (b"uchar", b"raw"), "100000 axes"),
    "16-bit PNG": (PNG[:8] + LARGE_PNG16 + PNG[33:], TOO_DEEP),
    "PNG with surplus pixels": (PNG[:-12] + chunk(b"IDAT", GZIPPED_ZEROS) + PNG[-12:], TOO_MUCH),
    "PNG of endless texts": (
        PNG[:-12] + chunk(b"zTXt", b"a\0\0" + zlib.compress(bytes(MB))) * 900 + PNG[-12:],
        TOO_MUCH,
    ),
    "PNG of endless chunks": (PNG[:-12] + chunk(b"noNe", b"") * 10**6 + PNG[-12:], TOO_MUCH),
    "JPEG of endless scans": (PROGRESSIVE[:-2] + PROGRESSIVE[PROGRESSIVE.rindex(b"\xff\xda") : -2] * 300, "damaged"),
    "JPEG 2000 of tiny tiles": (resized(LARGE_J2K, b"\xff\x51", 22, struct.pack(">II", 32, 32)), "damaged"),
    "TIFF of many samples": (retagged(TIFF, SamplesPerPixel=60_000, BitsPerSample=8), TOO_DEEP),
    "TIFF of huge tiles": (retagged(tiff(RGB, tile=(128, 160)), TileWidth=40_000, TileLength=40_000), "megapixels"),
    "TIFF around a larger JPEG 2000": (
        resized(tiff(RGB, compression="jpeg2000"), b"\xff\x4f\xff\x51", 8, LARGE_J2K[8:32]),
        "damaged",
    ),
    "TIFF of 100,000 directories": (chained(100_000), "over 256 frames"),
    "TIFF of two frames in a loop": (chained(1, 0, subfiletype=0), "2 frames"),
}


@pytest.fixture(autouse=True)
def fewer_reads(monkeypatch):
    """Tracing the memory makes each slow."""
    for module in ("limits", "png"):
        monkeypatch.setattr(f"retina_monai.io.{module}.MAX_READS", 20_000)


def assert_refused_in_little_memory(path, cause):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            read_picture(path)
        assert tracemalloc.get_traced_memory()[1] < 100 * MB
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", BOMBS)
def test_bombs_are_refused(stored, name):
    data, cause = BOMBS[name]
    assert_refused_in_little_memory(stored(data), cause)


@pytest.mark.parametrize(
    "start",
    [
        *(JPEG, JPEG[:20], PNG, pillow(RGB, "WEBP"), pillow(RGB, "GIF")[:-1], gzip.compress(JPEG)),
        *(b"P6 #", b"NRRD0004\n#", NRRD % (b"uchar", 100, 100, b"raw"), dicom()[:132], dicom()),
    ],
    ids=lambda start: f"{start[:4]}-{len(start)}",
)
def test_two_gigabytes_of_zeros_are_not_read(tmp_path, start):
    (path := tmp_path / "sparse").write_bytes(start)
    os.truncate(path, 2000 * MB)
    assert is_image(path)
    assert_refused_in_little_memory(path, TOO_MUCH)


def test_unpacking_stops_at_the_limit(stored, monkeypatch):
    monkeypatch.setattr("retina_monai.io.packed.MAX_BYTES", 150 * MB)
    assert_refused_in_little_memory(stored(gzip.compress(TIFF) + GZIPPED_ZEROS), "unpacks to more than")


@pytest.mark.parametrize(("count", "back_to"), [(0, 0), (1, 0), (150, 0), (150, 120)])
def test_a_tiff_whose_directories_loop_is_read_once(read, count, back_to):
    assert np.array_equal(read(chained(count, back_to)).pixels, RGB)


def test_a_tiff_may_be_its_own_subdirectory(read):
    data = tiff(RGB, extratags=[(65000, "I", 1, 8)]).replace(struct.pack("<HH", 65000, 4), struct.pack("<HH", 330, 4))
    assert np.array_equal(read(data).pixels, RGB)


def test_bulky_extras_within_the_limits_do_no_harm(read):
    assert np.array_equal(read(JPEG + b"film" * 5 * MB).pixels, read(JPEG).pixels)
    assert np.array_equal(read(deflated(70)).pixels, RGB)  # more than is kept in memory
    image = pydicom.dcmread(io.BytesIO(dicom(syntax=uid.ImplicitVRLittleEndian)))
    image.add_new("PixelSpacing", "OB", b"1\\" * MB)
    image.save_as(buffer := io.BytesIO())
    assert "PixelSpacing" not in read(buffer.getvalue()).header.dicom
