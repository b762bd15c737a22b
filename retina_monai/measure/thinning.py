"""Guo and Hall's thinning, on the vessels' pixels alone: scikit-image's scans the whole frame in every pass."""

import cv2
import numpy as np


def _removable(code: int, second_pass: bool) -> bool:
    """Whether a pixel can go, given its eight neighbours as bits, anticlockwise from the east."""
    x = [bool(code >> (bit + 4 * second_pass) % 8 & 1) for bit in range(9)]
    sides = range(0, 8, 2)
    pieces = sum(not x[i] and (x[i + 1] or x[i + 2]) for i in sides)
    neighbours = min(sum(x[i] or x[i + 1] for i in sides), sum(x[i + 1] or x[i + 2] for i in sides))
    return pieces == 1 and 2 <= neighbours <= 3 and not (x[0] and (x[1] or x[2] or not x[7]))


_REMOVABLE = np.array([[_removable(code, second_pass) for code in range(256)] for second_pass in (False, True)])
_BITS = np.array([[8, 4, 2], [16, 0, 1], [32, 64, 128]], np.float32)


def thin(solid: np.ndarray) -> np.ndarray:
    """The skeleton, one pixel wide, of an image of 0 and 1 whose border is empty."""
    row = solid.shape[1]
    around = [1, 1 - row, -row, -1 - row, -1, row - 1, row, row + 1]
    codes = cv2.filter2D(solid, -1, _BITS).ravel()
    pixels, before = np.flatnonzero(solid.view(bool)), -1
    while len(pixels) != before:
        before = len(pixels)
        for removable in _REMOVABLE:
            goes = removable.take(codes.take(pixels))
            removed, pixels = pixels.compress(goes), pixels.compress(~goes)
            for bit, step in enumerate(around):
                codes[removed - step] -= 1 << bit
    skeleton = np.zeros(solid.shape, bool)
    skeleton.ravel()[pixels] = True
    return skeleton
