"""Photographs, from files or arrays, as 8-bit RGB."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from retina_monai.errors import InputError
from retina_monai.io.files import read_picture
from retina_monai.io.limits import check_size
from retina_monai.io.picture import Picture, as_rgb

MIN_SIDE_PX = 32


def read_photograph(source: str | os.PathLike[str] | np.ndarray) -> Picture:
    is_path = isinstance(source, str | os.PathLike)
    picture = read_picture(Path(source)) if is_path else Picture(as_rgb(np.asarray(source)))  # type: ignore[arg-type]
    rows, columns, _ = picture.pixels.shape
    check_size(rows, columns)
    if min(rows, columns) < MIN_SIDE_PX:
        raise InputError(f"{columns} x {rows} px is too small to show vessels")
    pixels, top = _stretched(as_rgb(picture.pixels), picture.white)
    if picture.alpha is not None:
        pixels = cv2.copyTo(pixels, (picture.alpha > 0).view(np.uint8))
    return replace(picture, pixels=pixels, alpha=None, white=None, exposure_factor=top / _full_scale(picture, top))


def to_eight_bits(pixels: np.ndarray) -> np.ndarray:
    """Scale by the depth that the values really have: 16-bit files often hold 10, 12 or 14 bits."""
    return _stretched(pixels, None)[0]


def _stretched(pixels: np.ndarray, white: int | None) -> tuple[np.ndarray, float]:
    """The pixels in 8 bits, and the value that became 255."""
    if pixels.dtype == np.uint8:
        if white and white < 255 and pixels.max() <= white:
            return cv2.convertScaleAbs(pixels, alpha=255 / white), white
        return pixels, 255
    if pixels.dtype != np.uint16:
        pixels = pixels.astype(np.float32, copy=False)
        if not np.isfinite(pixels).all():
            raise InputError("the image holds values that are not finite")
        black = min(0, np.percentile(pixels[::4, ::4], 1))  # signed data starts below zero
        pixels = np.maximum(pixels - black, 0, dtype=np.float32)
    top = _white(np.maximum.reduce(np.moveaxis(pixels[::4, ::4], -1, 0).copy()))
    return cv2.convertScaleAbs(pixels, alpha=255 / top), top


def _full_scale(picture: Picture, top: float) -> float:
    """The value of white in the file. Unlike `top`, it is the same for a camera's dark and bright images."""
    dtype = picture.pixels.dtype
    if dtype == np.uint8:
        return top
    if dtype.kind in "iu" and (picture.white or dtype.itemsize <= 2):
        return min(picture.white or np.inf, 256**dtype.itemsize - 1)
    # Floats and wide integers have no depth, only customary ranges, which filters overshoot a little.
    return next((level for level in (1, 255, 65535) if top <= 2 * level), top)


def _white(sample: np.ndarray) -> float:
    usual = np.percentile(sample[sample > 0], 95) if sample.any() else 0
    peak = float(sample[sample <= 4 * usual].max())  # not hot pixels or burned-in text
    if np.any(sample % 1):  # fractions have no depth, only the customs of 0..1 and 0..255
        return next((level for level in (1, 255) if level / 16 < peak <= level), peak)
    return next((level for level in (1, 255, 1023, 4095, 16383, 65535) if peak <= level), peak)


def pixel_hash(pixels: np.ndarray) -> str:
    """Identify a photograph whatever its name and lossless format. Every eighth row is plenty for that."""
    digest = hashlib.sha256(str(pixels.shape).encode())
    digest.update(np.ascontiguousarray(pixels[::8]).data)
    return digest.hexdigest()[:32]
