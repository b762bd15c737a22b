"""A small copy of a photograph, and the outlines of what stands out from its surround."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from retina_monai.core.field import restoring_factors

THUMBNAIL_PX = 400
# The rim is a sharp circle at some level of difference from the surround, but cameras differ in which.
LEVELS = (24, 12, 48, 6, 34, 64, 3, 17, 96)


@dataclass(frozen=True)
class Level:
    difference: np.ndarray
    value: float

    @cached_property
    def above(self) -> np.ndarray:
        """Opening drops burned-in text and thin frames."""
        plane = (self.difference > self.value).view(np.uint8)
        return cv2.morphologyEx(plane, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))

    @cached_property
    def contours(self) -> list[np.ndarray]:
        """The large ones, largest first."""
        found, _ = cv2.findContours(self.above, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        large = [one[:, 0] for one in found if len(one) > 60 and cv2.contourArea(one) > 0.03 * self.above.size]
        return sorted(large, key=cv2.contourArea, reverse=True)


class Thumbnail:
    """In which a field of that `aspect` is round. `scale` is the photograph's pixels to one of its own."""

    def __init__(self, rgb: np.ndarray, aspect: float = 1) -> None:
        sides = restoring_factors(aspect) * rgb.shape[1::-1]
        size = [max(1, round(side)) for side in sides * min(1.0, THUMBNAIL_PX / sides.max())]
        self.pixels = cv2.medianBlur(cv2.resize(rgb, size, interpolation=cv2.INTER_LINEAR), 3)
        self.aspect, self.size, self.scale = aspect, np.array(size), np.divide(rgb.shape[1::-1], size)
        self.differences = list(_differences(self.pixels))
        self.levels = [Level(difference, value) for difference in self.differences for value in LEVELS]

    @cached_property
    def steps(self) -> list[np.ndarray]:
        """The range of brightness within 2 pixels, and within 6. At a sharp edge they are alike."""
        squares = (np.ones((side, side), np.uint8) for side in (5, 13))
        return [cv2.morphologyEx(self.differences[-1], cv2.MORPH_GRADIENT, square) for square in squares]

    @cached_property
    def shaded(self) -> np.ndarray:
        """Where brightness varies gently, as on a retina and not on a page, a bar or text."""
        square = np.ones((5, 5), np.uint8)
        steps = strongest_channel(cv2.morphologyEx(self.pixels, cv2.MORPH_GRADIENT, square))
        is_gentle = (steps > 0) & (steps < 40) & (self.differences[0] > 12)
        return cv2.morphologyEx(is_gentle.view(np.uint8), cv2.MORPH_OPEN, square).view(bool)


def _differences(small: np.ndarray) -> Iterator[np.ndarray]:
    """Each pixel's distance from a likely surround: black, then the colour that the corners share."""
    yield strongest_channel(small)
    corners = small[[0, 0, -1, -1], [0, -1, 0, -1]]
    page = np.sort(corners, axis=0)[1:3].mean(axis=0)
    if page.max() > 16 and np.count_nonzero(np.abs(corners - page).max(axis=1) <= 6) >= 3:
        yield strongest_channel(cv2.absdiff(small, (*page.tolist(), 0.0)))


def strongest_channel(rgb: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(rgb)
    return cv2.max(cv2.max(red, green), blue)
