"""The field of view: the part of a photograph that shows retina."""

from dataclasses import dataclass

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


def fill_outline(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Draw a convex outline as 1 on 0."""
    centres = np.clip(outline - 0.5, np.floor(outline.min(axis=0)), np.ceil(outline.max(axis=0)) - 1)
    points = np.round(centres * 2**SUBPIXEL_BITS).astype(np.int32)
    return cv2.fillConvexPoly(np.zeros(shape[:2], np.uint8), points, 1, shift=SUBPIXEL_BITS)
