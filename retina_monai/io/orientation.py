"""Turning a picture upright."""

import struct
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image

from retina_monai.io.picture import PLAIN_TYPES, Header, Picture, as_rgb, telling_alpha


def stated_orientation(info: dict[Any, Any]) -> int | None:
    """By EXIF, or else by XMP. `info` holds those blocks under Pillow's names for them."""
    holder = Image.Image()  # an opened PNG would decode its pixels to answer
    holder.info = info
    try:
        return holder.getexif().get(ExifTags.Base.Orientation)
    except (SyntaxError, TypeError, ValueError, struct.error):
        return None  # as viewers do


def upright(
    pixels: np.ndarray, alpha: np.ndarray | None, orientation: Any, spacing: tuple[float, float], white: int | None
) -> Picture:
    """The picture as EXIF's and TIFF's orientation, 1 to 8, says to show it."""

    def turn(array: np.ndarray) -> np.ndarray:
        is_plain = array.dtype in PLAIN_TYPES
        if is_on_its_side:
            array = cv2.transpose(array) if is_plain else array.swapaxes(0, 1)
        if orientation in (2, 3, 6, 7):
            array = cv2.flip(array, 1) if is_plain else array[:, ::-1]
        return array[::-1] if orientation in (3, 4, 7, 8) else array

    is_on_its_side = orientation in (5, 6, 7, 8)
    pixels = as_rgb(turn(pixels), copy_grey=False)
    header = Header.flat(pixels.shape[0], pixels.shape[1], spacing[::-1] if is_on_its_side else spacing)
    return Picture(pixels, None if alpha is None else telling_alpha(turn(alpha)), header=header, white=white)
