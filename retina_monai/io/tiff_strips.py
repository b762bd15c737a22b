"""The samples of one TIFF directory, checked before they are decoded."""

import io
import math
from typing import Any

import numpy as np
from PIL import Image
from tifffile import COMPRESSION

from retina_monai.io import jpeg, jpeg2000
from retina_monai.io.faults import damaged
from retina_monai.io.limits import Metered, check_size

JPEG_2000 = (COMPRESSION.JPEG2000, COMPRESSION.APERIO_JP2000_RGB, COMPRESSION.APERIO_JP2000_YCBC)


def read_samples(page: Any, file: Metered) -> np.ndarray:
    """Of shape (rows, columns, samples)."""
    depth = {"itemsize": page.dtype.itemsize, "samples": page.samplesperpixel}
    rows, columns = page.imagelength, page.imagewidth
    if page.is_tiled:  # those at the edges are stored whole
        rows = math.ceil(rows / page.tilelength) * page.tilelength * page.tiledepth
        columns = math.ceil(columns / page.tilewidth) * page.tilewidth
    file.allow_pixels(check_size(rows, columns, **depth))
    _check_strips(page, file)
    samples = np.moveaxis(page.asarray(squeeze=False, maxworkers=1)[:, 0], 0, -1)
    return samples.reshape(page.imagelength, page.imagewidth, -1)


def _check_strips(page: Any, file: Metered) -> None:
    """tifffile leaves a missing strip black, makes up the rest of a damaged JPEG strip, and takes one of any size."""
    for offset, length in zip(page.dataoffsets, page.databytecounts, strict=True):
        needed = min(length, page.nbytes) if page.compression == COMPRESSION.NONE else length
        if not offset or not length or offset + needed > page.parent.filehandle.size:
            raise damaged("TIFF")
        if (
            page.compression in (COMPRESSION.JPEG, COMPRESSION.PNG, COMPRESSION.WEBP, *JPEG_2000)
            and not page.jpegheader
        ):
            file.seek(offset)
            strip = (page.jpegtables or b"") + file.read(length)
            if _pixels_in(strip, page.compression) > 4 * math.prod(page.chunks):
                raise damaged("TIFF")
            if page.compression == COMPRESSION.JPEG:
                jpeg.decode_jpeg(strip)


def _pixels_in(strip: bytes, compression: int) -> int:
    if compression in (COMPRESSION.PNG, COMPRESSION.WEBP):
        return math.prod(Image.open(io.BytesIO(strip), formats=["PNG", "WEBP"]).size)
    stream = jpeg.describe(strip) if compression == COMPRESSION.JPEG else jpeg2000.describe(strip)
    return stream.rows * stream.columns
