"""The field of view: the part of a photograph that shows retina."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

SUBPIXEL_BITS = 4
# A degree is about 0.3 mm of retina: from a field of 7 degrees to about the whole retina.
FIELD_MM = (2, 40)


@dataclass(frozen=True)
class FieldOfView:
    """A convex outline of (x, y) points, in pixels from the image's top left corner.

    `diameter` is that of the whole circle, also where the frame cuts it. `is_scale_known` is false where no round
    rim was seen, so that the diameter is only a guess.
    """

    outline: np.ndarray
    diameter: float
    is_scale_known: bool

    def mask(self, shape: tuple[int, ...]) -> np.ndarray:
        return fill_outline(self.outline, shape).view(bool)


class FieldMask(np.ndarray):
    """A field's mask that also knows its diameter, which a mask alone gives only roughly, and a crop's not at all.

    What is made from it, such as a slice or a resized copy, does not.
    """

    diameter: float | None = None

    @classmethod
    def of(cls, field: FieldOfView, shape: tuple[int, ...]) -> "FieldMask":
        mask = field.mask(shape).view(cls)
        mask.diameter = field.diameter
        return mask

    def __array_wrap__(self, array: np.ndarray, context: Any = None, return_scalar: bool = False) -> Any:
        """Arithmetic gives plain arrays and numbers."""
        return np.asarray(array)[()]

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def fill_outline(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Draw a convex outline as 1 on 0."""
    centres = np.clip(outline - 0.5, np.floor(outline.min(axis=0)), np.ceil(outline.max(axis=0)) - 1)
    points = np.round(centres * 2**SUBPIXEL_BITS).astype(np.int32)
    return cv2.fillConvexPoly(np.zeros(shape[:2], np.uint8), points, 1, shift=SUBPIXEL_BITS)
