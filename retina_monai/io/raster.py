"""JPEG, PNG, TIFF, PPM, GIF, BMP and WebP. Pillow reads the header; OpenCV, which keeps 16-bit colour, the pixels."""

import io

import cv2
import numpy as np
from PIL import Image, ImageOps, ImageSequence

from retina_monai.errors import InputError
from retina_monai.io.picture import MAX_PIXELS, Picture, as_rgb, check_size

TIFF_SUBFILE_TYPE, REDUCED_COPY = 254, 1

Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # its complaints name no file; ours do


def decode_raster(data: bytes) -> Picture:
    try:
        header = Image.open(io.BytesIO(data))
        check_size(header.height, header.width)
        if (frames := _count_frames(header)) > 1:
            raise InputError(f"the file holds {frames} frames; save each as a file of its own")
        alpha = _alpha(header)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"the image is past the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except Image.UnidentifiedImageError:
        raise InputError("the file is damaged, or is not an image in a format that can be read") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise InputError(f"the file is damaged or cut short ({error})") from None
    if header.format == "JPEG":
        data = data.rstrip(b"\0")  # an unfinished copy ends in zeros, which would decode as picture
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
    if pixels is None:
        raise InputError(f"the {header.format} data is damaged, cut short or of a kind that can't be read")
    return Picture(as_rgb(pixels), alpha)


def _count_frames(header: Image.Image) -> int:
    """Previews and pyramid levels are the same picture again, and don't count."""
    if header.format == "TIFF":
        tags = (page.getexif().get(TIFF_SUBFILE_TYPE, 0) for page in ImageSequence.Iterator(header))
        frames = 1 + sum(not tag & REDUCED_COPY for tag in list(tags)[1:])
        header.seek(0)
        return frames
    if header.format == "MPO":
        kinds = [entry["Attribute"]["MPType"] for entry in header.mpinfo[0xB002]]  # type: ignore[attr-defined]
        return max(1, sum(kind.startswith("Multi-Frame") for kind in kinds))
    return getattr(header, "n_frames", 1)


def _alpha(header: Image.Image) -> np.ndarray | None:
    if not header.has_transparency_data:
        return None
    alpha = np.asarray(ImageOps.exif_transpose(header).convert("RGBA").getchannel("A"))
    return alpha if alpha.min() < alpha.max() else None
