"""TIFF, through tifffile. OpenCV decodes damaged strips in silence, and misreads planar and floating-point files."""

from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from retina_monai.errors import InputError
from retina_monai.io import jpeg
from retina_monai.io.faults import damaged, silence
from retina_monai.io.picture import Picture, check_size, inverted, upright, ycbcr_to_rgb

MM_PER_RESOLUTION_UNIT = {2: 25.4, 3: 10.0}

silence("tifffile")


def decode(file: BinaryIO) -> Picture:
    with tifffile.TiffFile(file) as tiff:
        # Previews and pyramid levels are the same picture again, and don't count.
        pages: list[Any] = [page for page in tiff.pages if not page.keyframe.is_reduced]  # type: ignore[union-attr]
        if not pages and tiff.pages:
            raise InputError("the file shows only a preview, as a camera's raw file does; export it as TIFF or PNG")
        page = pages[0]
        stacked = (tiff.imagej_metadata or {}).get("images", 1)
        check_size(page.imagelength, page.imagewidth, max(len(pages), page.imagedepth, stacked))
        _check_strips(page, tiff.filehandle)
        samples = np.moveaxis(page.asarray(squeeze=False, maxworkers=1)[:, 0], 0, -1)
        samples = samples.reshape(page.imagelength, page.imagewidth, -1)
        has_alpha = page.extrasamples in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))
        colours, alpha = (samples[..., :-1], samples[..., -1]) if has_alpha else (samples, None)
        return upright(_grey_or_rgb(colours, page), alpha, page.tags.valueof("Orientation"), _spacing(page))


def _check_strips(page: Any, file: Any) -> None:
    """tifffile leaves a missing strip black, and makes up the rest of a damaged JPEG strip."""
    for offset, length in zip(page.dataoffsets, page.databytecounts, strict=True):
        if not offset or not length or offset + length > file.size:
            raise damaged("TIFF")
        if page.compression == COMPRESSION.JPEG and not page.jpegheader:
            file.seek(offset)
            jpeg.decode_jpeg((page.jpegtables or b"") + file.read(length))


def _grey_or_rgb(samples: np.ndarray, page: Any) -> np.ndarray:
    is_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    match page.photometric, samples.shape[2]:
        case (PHOTOMETRIC.MINISBLACK, 1 | 3) | (PHOTOMETRIC.RGB, 3 | 4):
            return samples
        case PHOTOMETRIC.MINISWHITE, 1:
            return inverted(samples)
        case PHOTOMETRIC.PALETTE, 1:
            palette = page.colormap.T  # of 16 bits, though some writers fill only the lower 8
            return (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)[samples[..., 0].astype(np.intp)]
        case PHOTOMETRIC.SEPARATED, 4 if samples.dtype.kind == "u":
            light, white = ~samples, np.float32(np.iinfo(samples.dtype).max)
            return np.rint(light[..., :3] * (light[..., 3:] / white)).astype(samples.dtype)
        case PHOTOMETRIC.YCBCR, 3:
            return samples if is_jpeg else ycbcr_to_rgb(samples, page.bitspersample)
    kind = getattr(page.photometric, "name", "unknown")
    raise InputError(f"the TIFF has {samples.shape[2]} channels of kind {kind}; save it as grey or RGB")


def _spacing(page: Any) -> tuple[float, float]:
    """ITK takes the print resolution for the spacing, so a mask must do the same to lie on the file."""
    unit = MM_PER_RESOLUTION_UNIT.get(page.resolutionunit)
    fractions = [page.tags.valueof(name, (0, 0)) for name in ("XResolution", "YResolution")]
    if not unit or any(np.shape(fraction) != (2,) or not all(fraction) for fraction in fractions):
        return 1, 1
    across, down = (unit * length / dots for dots, length in fractions)
    return across, down
