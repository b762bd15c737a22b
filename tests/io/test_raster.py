import gzip
import io
import struct

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from retina_monai.errors import InputError
from retina_monai.io.photograph import read_photograph
from tests.io.samples import GREY, GREY_AS_RGB, RGB, YCBCR, chunk, difference, pillow, tiff

IMAGE = Image.fromarray(RGB)
DEEP = RGB.astype(np.uint16)
JPEG = pillow(RGB, "JPEG", quality=95, subsampling=0)
SCAN = JPEG.index(b"\xff\xda")
OPAQUE = np.full_like(GREY, 255)


def png16(array):
    return cv2.imencode(".png", array[..., ::-1])[1].tobytes()


def imagej(planes, **metadata):
    return tiff(planes, imagej=True, metadata={"axes": "CYX", "mode": "composite", **metadata})


SCALES = {"8 bits": np.uint8(1), "16 bits": np.uint16(257)}
RAMPS = np.eye(3, dtype=np.uint8)[..., None] * np.arange(256, dtype=np.uint8)
EXACT = {
    **{kind: pillow(RGB, kind) for kind in ("PNG", "TIFF", "PPM", "BMP", "JPEG2000")},
    **{name: pillow(RGB, "TIFF", compression=name) for name in ("tiff_lzw", "tiff_adobe_deflate", "packbits")},
    **{f"opaque {kind}": pillow(np.dstack([RGB, OPAQUE]), kind) for kind in ("PNG", "TIFF", "BMP")},
    **{f"{bits} bits": png16(np.uint16(RGB / 255 * (2**bits - 1))) for bits in (10, 12, 14, 16)},
    "webp": pillow(RGB, "WEBP", lossless=True),
    "unused alpha": pillow(np.dstack([RGB, 0 * OPAQUE]), "PNG"),
    "12-bit ppm": b"P6 160 120 4095\n" + (DEEP * 16).astype(">u2").tobytes(),
    "planar": tiff(np.moveaxis(DEEP * 257, 2, 0), photometric="rgb", planarconfig="separate"),
    "big, tiled, big-endian": tiff(DEEP * 257, bigtiff=True, tile=(32, 32), byteorder=">", compression="zstd"),
    "float": tiff(np.float32(RGB / 255), photometric="rgb"),
    "cmyk tiff": pillow(IMAGE.convert("CMYK"), "TIFF"),
    **{f"imagej {name}": imagej(np.moveaxis(RGB, 2, 0) * scale) for name, scale in SCALES.items()},
    "imagej in another order": imagej(np.moveaxis(RGB, 2, 0)[[1, 2, 0]], LUTs=list(RAMPS[[1, 2, 0]])),
    "spot channels": tiff(np.dstack([RGB, GREY, GREY]), photometric="rgb", extrasamples=[0, 0]),
    "lossless jpeg": imagecodecs.jpeg8_encode(RGB, lossless=True),
}
LOSSY = {
    "jpeg": JPEG,
    "progressive": pillow(RGB, "JPEG", quality=95, progressive=True),
    "restarts": pillow(RGB, "JPEG", quality=95, restart_marker_rows=1),
    "rgb jpeg": pillow(RGB, "JPEG", quality=95, keep_rgb=True),
    "cmyk jpeg": pillow(IMAGE.convert("CMYK"), "JPEG", quality=95),
    "12-bit jpeg": imagecodecs.jpeg8_encode(DEEP * 16, 95, bitspersample=12),
    "jpeg tiff": pillow(RGB, "TIFF", compression="jpeg", quality=95),
    "ycbcr jpeg tiff": tiff(RGB, compression="jpeg", rowsperstrip=32),
    "ycbcr tiff": tiff(YCBCR, photometric="ycbcr", subsampling=(1, 1)),
    "webp": pillow(RGB, "WEBP", quality=95),
    "lab tiff": pillow(IMAGE.convert("LAB"), "TIFF"),
    "avif": pillow(RGB, "AVIF", quality=95, speed=10),
    "avif with alpha": pillow(np.dstack([RGB, OPAQUE - (GREY > 100)]), "AVIF", quality=95, speed=10),
    **{f"palette {kind}": pillow(IMAGE.quantize(), kind) for kind in ("PNG", "TIFF", "GIF", "BMP")},
}
GREYS = {
    **{kind: pillow(GREY, kind) for kind in ("PNG", "TIFF", "PPM", "BMP", "GIF")},
    **{f"16-bit {kind}": pillow(DEEP[..., 1] * 257, kind) for kind in ("PNG", "TIFF", "PPM")},
    **{f"alpha {kind}": pillow(np.dstack([GREY, OPAQUE]), kind) for kind in ("PNG", "TIFF")},
    **{name: tiff(GREY.astype(name)) for name in ("int16", "int32", "float16", "float64")},
    "jpeg": pillow(GREY, "JPEG", quality=100),
    "j2k": pillow(GREY, "JPEG2000", no_jp2=True),
    "j2k with alpha": pillow(np.dstack([GREY, OPAQUE]), "JPEG2000", no_jp2=True),
    "16-bit j2k": pillow(DEEP[..., 1] * 257, "JPEG2000", no_jp2=True),
    "packed 12 bits": tiff(DEEP[..., 1] * 16, bitspersample=12),
    "white is zero": tiff(~(DEEP[..., 1] * 257), photometric="miniswhite"),
}


@pytest.mark.parametrize(
    ("data", "truth", "error"),
    [
        pytest.param(data, truth, error, id=name)
        for files, truth, error in [(EXACT, RGB, 0.3), (LOSSY, RGB, 2.5), (GREYS, GREY_AS_RGB, 0.3)]
        for name, data in files.items()
    ],
)
def test_every_form_reads_whole_and_zipped_and_fails_when_cut(read, data, truth, error):
    assert difference(read(data).pixels, truth) < error
    assert difference(read(gzip.compress(data, 1)).pixels, truth) < error
    for share in (0.001, 0.5, 0.9):
        with pytest.raises(InputError):
            read(data[: int(share * len(data))])


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_upright_as_pillow_shows_it(read, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    alpha = OPAQUE.copy()
    alpha[30:50, 40:90] = 0
    data = pillow(RGB if kind == "JPEG" else np.dstack([RGB, alpha]), kind, exif=exif)
    shown = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGBA"))
    assert difference(read(data).pixels, shown[..., :3] * (shown[..., 3:] > 0)) < 0.01


@pytest.mark.parametrize("xmp", [b'<rdf:Description tiff:Orientation="6"/>', b"<tiff:Orientation>6</tiff:Orientation>"])
def test_orientation_in_xmp(read, xmp):
    text = chunk(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + xmp)
    for data in (
        *(pillow(RGB, kind, quality=95, xmp=xmp) for kind in ("JPEG", "WEBP", "AVIF")),
        *(EXACT["PNG"][:place] + text + EXACT["PNG"][place:] for place in (33, -12)),
        tiff(RGB, extratags=[(700, "B", len(xmp), xmp)]),
    ):
        assert difference(read(data).pixels, np.rot90(RGB, -1)) < 2.5
    exif = Image.Exif()
    exif[0x0112] = 1
    assert difference(read(pillow(RGB, "JPEG", quality=95, xmp=xmp, exif=exif)).pixels, RGB) < 2.5


def test_three_pages_are_colours_only_if_they_are_called_channels(read):
    ome = tiff(np.moveaxis(RGB, 2, 0), photometric="minisblack", ome=True, metadata={"axes": "CYX"})
    assert np.array_equal(read(ome).pixels, RGB)
    with pytest.raises(InputError, match="3 frames"):
        read(imagej(np.moveaxis(RGB, 2, 0), axes="ZYX"))


def test_a_png_may_keep_its_orientation_after_the_pixels(read):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = EXACT["PNG"][:-12] + chunk(b"eXIf", exif.tobytes()[6:]) + EXACT["PNG"][-12:]
    assert np.array_equal(read(data).pixels, np.rot90(RGB, -1))


HARMLESS = {
    "padding": JPEG[:-2] + bytes(300) + JPEG[-2:],
    "no end mark": JPEG[:-2],
    "trailer": JPEG + b"camera's notes" + bytes(50),
    "stray bytes": JPEG[:20] + b"\0\0" + JPEG[20:],
    "unknown JFIF": JPEG[:11] + b"\2" + JPEG[12:],
    "blank scan header": JPEG[: SCAN + 11] + bytes(3) + JPEG[SCAN + 14 :],
    "broken EXIF": JPEG[:20] + b"\xff\xe1\0\x10Exif\0\0nonsense" + JPEG[20:],
}


@pytest.mark.parametrize("name", HARMLESS)
def test_oddities_of_cameras_change_nothing(read, name):
    assert np.array_equal(read(HARMLESS[name]).pixels, Image.open(io.BytesIO(JPEG)))


@pytest.mark.parametrize(
    "data",
    [JPEG, LOSSY["progressive"], LOSSY["jpeg tiff"], EXACT["PNG"], EXACT["tiff_lzw"], EXACT["tiff_adobe_deflate"]],
    ids=["jpeg", "progressive", "jpeg tiff", "png", "lzw", "deflate"],
)
def test_damage_is_never_decoded_as_picture(read, data):
    half = len(data) // 2
    start, rest = data[:half], data[half + 1024 :]
    for broken in (start + bytes(len(data) - half), start + bytes(1024) + rest, start + rest, start + b"\xff\xd9"):
        with pytest.raises(InputError, match="damaged"):
            read(broken)


def test_zeros_that_code_a_black_margin_are_no_damage(read):
    data = pillow(np.pad(RGB, ((400, 400), (400, 400), (0, 0))), "JPEG", optimize=True)
    assert bytes(256) in data
    assert np.array_equal(read(data).pixels, Image.open(io.BytesIO(data)))


def test_an_unfinished_webp_fails(read):
    with pytest.raises(InputError, match="cut short"):
        read(LOSSY["webp"][:-600] + bytes(600))


@given(st.sampled_from(sorted(LOSSY)), st.integers(0, 400), st.binary(min_size=1, max_size=4))
def test_a_broken_header_raises_nothing_but_input_errors(read, name, place, noise):
    data = LOSSY[name]
    try:
        pixels = read(data[:place] + noise + data[place + len(noise) :]).pixels
    except InputError:
        return
    assert pixels.dtype == np.uint8 and pixels.shape[2] == 3


@pytest.mark.parametrize("kind", ["TIFF", "GIF", "PNG", "WEBP"])
def test_several_frames_are_refused(read, kind):
    with pytest.raises(InputError, match="2 frames"):
        read(pillow(RGB, kind, save_all=True, append_images=[ImageOps.flip(IMAGE)]))


def test_previews_are_not_frames(read):
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer) as writer:
        writer.write(RGB[::2, ::2], subfiletype=1)
        writer.write(RGB)
    assert np.array_equal(read(buffer.getvalue()).pixels, RGB)
    with pytest.raises(InputError, match="only a preview"):
        read(tiff(RGB, subfiletype=1))


@pytest.mark.parametrize("side", [15_000, 60_000])
def test_huge_images_are_refused_by_their_header_alone(read, side):
    frame = JPEG.index(b"\xff\xc0") + 5
    size = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    tags = EXACT["TIFF"]
    for tag, length in ((256, 160), (257, 120)):
        tags = tags.replace(struct.pack("<HHII", tag, 4, 1, length), struct.pack("<HHII", tag, 4, 1, side))
    for data in (
        JPEG[:frame] + struct.pack(">HH", side, side) + JPEG[frame + 4 :],
        EXACT["PNG"][:8] + chunk(b"IHDR", size) + EXACT["PNG"][33:],
        gzip.compress(b"P6 %d %d 255\n" % (side, side)),
        tags,
    ):
        with pytest.raises(InputError, match="200 megapixels"):
            read(data)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_dpi_is_no_scale(read, kind):
    assert read(pillow(RGB, kind, dpi=(2400, 2400))).um_per_px is None


def test_real_photographs_read_as_in_pillow(real_data):
    for name in ("CHASE_DB1", "STARE", "IOSTAR", "ARIA"):
        for path in sorted(path for path in (real_data / name).rglob("*") if path.suffix in (".jpg", ".tif", ".gz"))[
            ::20
        ]:
            data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            assert difference(read_photograph(path).pixels, np.array(Image.open(io.BytesIO(data)).convert("RGB"))) < 0.5
