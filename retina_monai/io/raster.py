"""JPEG, PNG, PPM, GIF, BMP, WebP, JPEG 2000 and AVIF. Pillow reads the header; faster decoders, the pixels."""

import re
from typing import Any

import cv2
import numpy as np
from PIL import Image

from retina_monai.errors import InputError
from retina_monai.io import jpeg, jpeg2000, png
from retina_monai.io.faults import damaged, library_faults, silence
from retina_monai.io.limits import MAX_PIXELS, check_size
from retina_monai.io.orientation import stated_orientation, upright
from retina_monai.io.picture import Picture

FORMATS = ("JPEG", "PNG", "PPM", "GIF", "BMP", "WEBP", "JPEG2000", "AVIF")
AS_STORED = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
AS_RGB = AS_STORED | cv2.IMREAD_COLOR_RGB
PNG_FLAGS = {png.GREY: AS_STORED | cv2.IMREAD_GRAYSCALE, png.RGBA: cv2.IMREAD_UNCHANGED}
MP_ENTRIES = 0xB002
BITFIELDS = 3  # BMP's name for channels in any order
MM_PER_JFIF_UNIT = {1: 25.4, 2: 10.0}

Image.init()
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # OpenCV 4.11, the last for numpy 1, has it at the top
silence("PIL")


def decode(file: Any) -> Picture:
    try:
        header: Any = Image.open(file, formats=[name for name in FORMATS if name in Image.OPEN])
    except Image.DecompressionBombError:
        raise InputError(f"the image is past the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except Image.UnidentifiedImageError:
        file.seek(0)
        if file.read(len(jpeg.START)) == jpeg.START:  # Pillow opens only those of 8 bits
            data = jpeg.START + file.read()
            orientation, white = stated_orientation(jpeg.metadata(data)), 2 ** jpeg.describe(data).bits - 1
            return upright(jpeg.decode_jpeg(data), None, orientation, (1, 1), white)
        raise InputError("the file is damaged, or is not an image in a format that can be read") from None
    with library_faults(damaged(str(header.format))):
        file.allow_pixels(size := check_size(header.height, header.width, _count_frames(header)))
        file.seek(0)
        data = file.read()
        file.allow_pixels(size)  # again, for what Pillow decodes
        has_late_metadata = header.format == "PNG" and png.check_chunks(data)
        white = _white(data, header)
        check_size(
            header.height, header.width, itemsize=1 + (white > 255) if white else 4, samples=len(header.getbands())
        )
        pixels = _pixels(data, header)
        if header.format == "PNG" and data[25] == png.RGBA:
            alpha = (pixels[..., 3] >> 8 * (pixels.itemsize - 1)).astype(np.uint8)
        else:
            alpha = np.asarray(header.convert("RGBA").getchannel("A")) if header.has_transparency_data else None
        if has_late_metadata:
            header.load()  # Pillow comes upon what follows the pixels only by decoding them
        return upright(pixels, alpha, stated_orientation(header.info), _spacing(header), white)


def _white(data: bytes, header: Any) -> int | None:
    """Pillow keeps the depth to itself. A PNG's samples span their 8 or 16 bits, whatever its sBIT chunk says."""
    match header.format:
        case "PNG" if data[24] == 16:
            return 65535
        case "PPM" if header.mode == "F":
            return None
        case "PPM" if header.mode != "1":
            stated = int(re.sub(rb"#[^\r\n]*", b"", data[: header.tile[0][2]]).split()[3])
            return max(stated, 255) if data[:2] in (b"P2", b"P3") else stated  # OpenCV stretches text to 8 bits
        case "JPEG2000" if header.mode not in ("P", "PA"):
            return 2 ** jpeg2000.describe(data).bits - 1
        case "AVIF":
            flags = data[data.index(b"av1C") + 6]
            return 4095 if flags & 0x20 else 1023 if flags & 0x40 else 255
    return 255


def _pixels(data: bytes, header: Any) -> np.ndarray:
    kind = header.format
    if kind in ("JPEG", "MPO"):
        return jpeg.decode_jpeg(data)
    if kind in ("WEBP", "JPEG2000") and data.endswith(bytes(256)):  # unfinished, and the zeros would be decoded
        raise damaged(kind)
    # OpenCV's builds may lack GIF. It misreads the kinds of BMP and AVIF below, and refuses those of JPEG 2000.
    if kind == "GIF" or (kind == "BMP" and header.info["compression"] == BITFIELDS and data[28] == 32):
        return np.array(header.convert("RGB"))
    if (kind == "AVIF" and header.has_transparency_data) or (kind == "JPEG2000" and _is_unusual(data, header)):
        import imagecodecs

        pixels = imagecodecs.avif_decode(data) if kind == "AVIF" else imagecodecs.jpeg2k_decode(data)
        return pixels[..., 0] if pixels.shape[2:] == (2,) else pixels
    # libpng is slow to repeat a grey value three times, and Pillow would decode it all again for the alpha.
    flags = PNG_FLAGS.get(data[25], AS_RGB) if kind == "PNG" else AS_RGB
    if (pixels := cv2.imdecode(np.frombuffer(data, np.uint8), flags)) is None:
        raise damaged(kind)
    return cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGBA) if flags == cv2.IMREAD_UNCHANGED else pixels


def _is_unusual(data: bytes, header: Any) -> bool:
    stream = jpeg2000.describe(data)
    return stream.bits < 8 or stream.is_signed or (stream.components < 3 and header.codec == "j2k")


def _count_frames(header: Image.Image) -> int:
    if header.format == "MPO":  # previews and gain maps are the same picture again, and don't count
        kinds = [entry["Attribute"]["MPType"] for entry in header.mpinfo[MP_ENTRIES]]  # type: ignore[attr-defined]
        return 1 + sum(kind.startswith("Multi-Frame") for kind in kinds[1:])
    return getattr(header, "n_frames", 1)


def _spacing(header: Image.Image) -> tuple[float, float]:
    """ITK takes a JPEG's print density for its spacing, so a mask must do the same to lie on it."""
    unit = MM_PER_JFIF_UNIT.get(header.info.get("jfif_unit", 0))
    across, down = header.info.get("jfif_density", (0, 0))
    return (unit / across, unit / down) if unit and across and down else (1, 1)
