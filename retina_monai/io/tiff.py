"""TIFF, through tifffile. OpenCV decodes damaged strips in silence, and misreads planar and floating-point files."""

import re
from typing import Any

import cv2
import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from retina_monai.errors import InputError
from retina_monai.io.faults import silence
from retina_monai.io.limits import MB, check_size
from retina_monai.io.orientation import stated_orientation, upright
from retina_monai.io.picture import Picture, inverted, ycbcr_to_rgb
from retina_monai.io.tiff_strips import read_samples

HEADER_BYTES = 16 * MB  # tifffile makes an object of every number in it
MAX_DIRECTORIES = 256
THREE_CHANNELS = re.compile(r'^channels=3$|SizeC="3"|"axes": "CYX"', re.MULTILINE)  # by ImageJ, OME and tifffile
ALPHA = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
MM_PER_RESOLUTION_UNIT = {2: 25.4, 3: 10.0}

silence("tifffile")


def decode(file: Any) -> Picture:
    file.allow(HEADER_BYTES)
    # For these microscopes' files, tifffile would load every directory at once.
    with tifffile.TiffFile(file, is_lsm=False, is_ndpi=False, is_scanimage=False) as tiff:
        pages, imagej = _pages(tiff), tiff.imagej_metadata or {}
        page, frames = pages[0], max(len(pages), imagej.get("images", 1))
        is_split = len(pages) == frames == 3 and page.samplesperpixel == 1 and THREE_CHANNELS.search(page.description)
        check_size(page.imagelength, page.imagewidth, max(1 if is_split else frames, page.imagedepth))
        orientation = page.tags.valueof("Orientation") or stated_orientation({"xmp": page.tags.valueof("XMP")})
        spacing, white, alpha = _spacing(page), _white(page), None
        if is_split:
            colours = np.dstack([read_samples(pages[channel], file)[..., 0] for channel in _channel_order(imagej)])
        else:
            samples = read_samples(page, file)
            own = samples.shape[2] - len(page.extrasamples)
            if page.extrasamples and page.extrasamples[0] in ALPHA:
                samples, alpha = samples[..., :own], samples[..., own]
            colours = _grey_or_rgb(samples, page)
        return upright(colours, alpha, orientation, spacing, white)


def _pages(tiff: Any) -> list[Any]:
    """Each once, as the chain may loop. Previews and pyramid levels are the same picture again, and don't count."""
    seen: dict[int, Any] = {}
    for page in tiff.pages:
        if page.offset in seen:
            break
        if len(seen) == MAX_DIRECTORIES:
            raise InputError(f"the file holds over {MAX_DIRECTORIES} frames; save each as a file of its own")
        seen[page.offset] = page
    pages = [page for page in seen.values() if not page.is_reduced]
    if seen and not pages:
        raise InputError("the file shows only a preview, as a camera's raw file does; export it as TIFF or PNG")
    return pages


def _channel_order(imagej: dict[str, Any]) -> list[int]:
    """Red, green and blue, unless ImageJ's colour tables put those in another order."""
    colours = [np.flatnonzero(table[:, -1]).tolist() for table in imagej.get("LUTs", ()) if np.ndim(table) == 2]
    return [colours.index([colour]) for colour in range(3)] if sorted(colours) == [[0], [1], [2]] else [0, 1, 2]


def _white(page: Any) -> int | None:
    """MaxSampleValue counts only where it names a depth, since some writers put the brightest pixel there."""
    if page.photometric == PHOTOMETRIC.PALETTE or not isinstance(page.bitspersample, int):
        return None
    white, stated = 2**page.bitspersample - 1, np.max(page.tags.valueof("MaxSampleValue", 0))
    return int(stated) if stated in (1023, 4095, 16383) and stated < white else white if white < 2**32 - 1 else None


def _grey_or_rgb(samples: np.ndarray, page: Any) -> np.ndarray:
    is_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    match page.photometric, samples.shape[2]:
        case PHOTOMETRIC.MINISBLACK, 1 | 3:
            return samples
        case PHOTOMETRIC.RGB, count if count >= 3:
            return samples[..., :3]
        case PHOTOMETRIC.MINISWHITE, 1:
            return inverted(samples)
        case PHOTOMETRIC.PALETTE, 1:
            palette = page.colormap.T  # of 16 bits, though some writers fill only the lower 8
            return (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)[samples[..., 0].astype(np.intp)]
        case PHOTOMETRIC.SEPARATED, 4 if samples.dtype.kind == "u":
            light, white = ~samples, np.float32(np.iinfo(samples.dtype).max)
            return np.rint(light[..., :3] * (light[..., 3:] / white)).astype(samples.dtype)
        case PHOTOMETRIC.CIELAB, 3 if samples.dtype == np.uint8:
            return cv2.cvtColor(samples ^ np.array([0, 128, 128], np.uint8), cv2.COLOR_Lab2RGB)  # a and b are signed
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
