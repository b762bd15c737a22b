"""Finding the one picture in a format that is made for volumes."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from retina_monai.errors import InputError
from retina_monai.io.limits import check_size
from retina_monai.io.picture import Header, Picture, as_rgb, telling_alpha

MAX_AXES = 16  # NRRD's own limit


def picture_axes(shape: Sequence[int], may_be_colour: Collection[int], itemsize: int) -> tuple[int, int]:
    """The axes along a row and down a column: the two longest, in the file's order. Call before decoding."""
    if len(shape) < 2:
        raise InputError("the file holds a row of numbers, not an image")
    if len(shape) > MAX_AXES:
        raise InputError(f"the file has {len(shape)} axes, and is no image")
    *others, shorter, longer = sorted(range(len(shape)), key=lambda axis: (shape[axis], -axis))
    colours = next((shape[axis] for axis in others if axis in may_be_colour and shape[axis] in (3, 4)), 1)
    across, down = sorted((shorter, longer))
    frames = math.prod(shape[axis] for axis in others) // colours
    check_size(shape[down], shape[across], frames, itemsize=itemsize, samples=colours)
    return across, down


def as_picture(array: np.ndarray, across: int, down: int, header: Header) -> Picture:
    pixels = np.moveaxis(array, (down, across), (0, 1)).reshape(array.shape[down], array.shape[across], -1)
    return Picture(as_rgb(pixels), telling_alpha(pixels[..., 3]) if pixels.shape[2] == 4 else None, header=header)
