"""Thinning that visits only the pixels which can go next: scikit-image's scans the whole frame in every pass.

A method is two tables, one for each pass of a round. They say whether a pixel goes, by the code of its eight
neighbours: their bits, anticlockwise from the east.
"""

import cv2
import numpy as np

CODES = range(256)
BITS = np.array([[8, 4, 2], [16, 0, 1], [32, 64, 128]], np.float32)


def _guo_hall(code: int, second_pass: bool) -> bool:
    x = [bool(code >> (bit + 4 * second_pass) % 8 & 1) for bit in range(9)]
    sides = range(0, 8, 2)
    pieces = sum(not x[i] and (x[i + 1] or x[i + 2]) for i in sides)
    neighbours = min(sum(x[i] or x[i + 1] for i in sides), sum(x[i + 1] or x[i + 2] for i in sides))
    return pieces == 1 and 2 <= neighbours <= 3 and not (x[0] and (x[1] or x[2] or not x[7]))


GUO_HALL = np.array([[_guo_hall(code, second_pass) for code in CODES] for second_pass in (False, True)])
# Zhang and Suen's method as scikit-image has it, which departs from their rules at corners and ends.
_FIRST = [3, 6, 7, 12, 13, 22, 28, 31, 52, 54, 63, 88, 124, 126, 159, 252]
_SECOND = [48, 96, 97, 99, 112, 129, 133, 193, 199, 207, 208, 231, 241, 243, 249]
_BOTH = [5, 14, 15, 20, 30, 56, 60, 62, 65, 80, 120, 131, 135, 143, 195, 224, 225, 227, 240, 248]
ZHANG_SUEN = np.array([np.isin(CODES, codes + _BOTH) for codes in (_FIRST, _SECOND)])


def thin(solid: np.ndarray) -> np.ndarray:
    """As `skimage.morphology.thin`, for an image of 0 and 1 whose border is empty."""
    return _peeled(solid, GUO_HALL)


def skeletonize(mask: np.ndarray) -> np.ndarray:
    """As `skimage.morphology.skeletonize`, for a boolean mask."""
    return _peeled(np.pad(mask, 1), ZHANG_SUEN)[1:-1, 1:-1]


def _peeled(solid: np.ndarray, passes: np.ndarray) -> np.ndarray:
    """A pixel that neither pass would take rests until a neighbour goes."""
    solid, row = solid.astype(np.uint8, order="C"), solid.shape[1]
    around = [1, 1 - row, -row, -1 - row, -1, row - 1, row, row + 1]
    codes, can_go = cv2.filter2D(solid, -1, BITS, borderType=cv2.BORDER_CONSTANT), passes.any(axis=0)
    pixels = np.flatnonzero((cv2.LUT(codes, can_go.view(np.uint8)) & solid).view(bool))
    codes, resting = codes.ravel(), solid.view(bool).ravel()
    resting[pixels] = False
    while len(pixels):
        for removable in passes:
            found = codes.take(pixels)
            goes, is_awake = removable.take(found), can_go.take(found)
            resting[pixels.compress(~is_awake)] = True
            removed, awake = pixels.compress(goes), [pixels.compress(is_awake & ~goes)]
            for bit, step in enumerate(around):
                neighbours = removed - step
                codes[neighbours] -= 1 << bit
                awake.append(neighbours.compress(resting.take(neighbours)))
                resting[awake[-1]] = False
            pixels = np.concatenate(awake)
    return resting.reshape(solid.shape)
