"""The field as a grid of cells, each with its colour and its detail at four sizes."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from retina_monai.imaging.view import CELL_PX, View

OCTAVES = 4
LEAST_SHARE = 0.7  # of a cell that must be in the field
LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 4)  # so that detail is a share of the brightness around it
FAINTEST = 2e-6  # the energy of detail that counts as none


class Octave(NamedTuple):
    """The detail of one size, and its structure tensor in each cell."""

    detail: np.ndarray
    energy: np.ndarray
    direction: np.ndarray  # a vector at twice the gradients' angle, so that a line's two edges add up
    lines: np.ndarray  # its length: the energy that has one direction, as a vessel's has and that of noise has not


@dataclass(frozen=True)
class Cells:
    """Maps with a pixel for each cell."""

    share: np.ndarray  # that is in the field
    is_in: np.ndarray
    colour: np.ndarray
    brightness: np.ndarray
    octaves: list[Octave]  # the finest first
    skews: list[np.ndarray]  # of the two middle octaves: negative where the detail is dark on bright
    greyness: np.ndarray  # how far the red follows the green: a vessel darkens mostly the green, a shadow both alike

    @classmethod
    def of(cls, view: View) -> "Cells":
        inner, columns = cv2.resize(view.inner, view.rgb.shape[1::-1]), view.inner.shape[1] // CELL_PX
        share = _by_cell(inner.astype(np.float32), columns)
        colour = _colours(view.rgb, inner, share)
        brightness = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
        plane, octaves = _without_rim(view.grey, view.inner, brightness), []
        for _ in range(OCTAVES):
            detail, plane = _split(plane)
            octaves.append(_octave(detail, columns))
        red, green, _ = cv2.split(_split(_without_rim(view.rgb, inner, colour))[0])
        greyness = _by_cell(red * green, columns) / (_by_cell(green * green, columns) + FAINTEST)
        skews = [_skew(octave.detail, columns) for octave in octaves[1:3]]
        return cls(share, share >= LEAST_SHARE, colour, brightness, octaves, skews, greyness.clip(0, 1.2))


def _by_cell(image: np.ndarray, columns: int) -> np.ndarray:
    """Each cell's mean. Averaging is fast only over blocks of 2x2."""
    while image.shape[1] > columns:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return image


def _colours(rgb: np.ndarray, inner: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Cells outside the field take the colour of the nearest."""
    sums = _by_cell(cv2.copyTo(rgb, inner, np.zeros_like(rgb)).astype(np.float32), share.shape[1])
    weighted = np.dstack([sums, share])
    spread = weighted + 0.05 * cv2.GaussianBlur(weighted, None, 2) + 1e-5 * np.float32(cv2.mean(weighted))
    return spread[..., :3] / (spread[..., 3:] + 1e-12)


def _without_rim(image: np.ndarray, inner: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Its logarithm, with the cells' values in place of what lies outside the field."""
    around = cv2.resize(cv2.convertScaleAbs(cells), inner.shape[::-1])
    return cv2.LUT(cv2.copyTo(image, inner, around), LOG_LEVELS)


def _split(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The finest octave, and the rest at half the size."""
    rest = cv2.pyrDown(plane)
    plane -= cv2.pyrUp(rest)
    return plane, rest


def _octave(detail: np.ndarray, columns: int) -> Octave:
    dx, dy = cv2.Sobel(detail, -1, 1, 0, ksize=1), cv2.Sobel(detail, -1, 0, 1, ksize=1)
    xy = _by_cell(dx * dy, columns)
    xx, yy = (_by_cell(np.square(slope, out=slope), columns) for slope in (dx, dy))
    return Octave(detail, xx + yy + FAINTEST, np.dstack([xx - yy, 2 * xy]), cv2.magnitude(xx - yy, 2 * xy) + FAINTEST)


def _skew(detail: np.ndarray, columns: int) -> np.ndarray:
    square = detail * detail
    return _by_cell(square * detail, columns) / (_by_cell(square, columns) + FAINTEST) ** 1.5
