"""The field of view: the part of a photograph that shows retina."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from retina_monai.core.case import Point

SUBPIXEL_BITS = 4
# A degree is about 0.3 mm of retina: from a field of 7 degrees to about the whole retina.
FIELD_MM = (2, 40)
MOST_ASPECT = 3


@dataclass(frozen=True)
class FieldOfView:
    """A convex outline of (x, y) points, in pixels from the image's top left corner.

    `diameter` is that of the whole circle, also where the frame cuts it. `is_scale_known` is false where no
    rim was seen, so that the diameter is only a guess.

    `aspect` is the field's width over its height, which is 1 unless the photograph was squashed or stretched. Its
    shape is restored by lengthening the shorter axis. `diameter`, like every length, is in pixels of that shape.
    """

    outline: np.ndarray
    diameter: float
    is_scale_known: bool
    aspect: float = 1

    @property
    def factors(self) -> np.ndarray:
        """Restored pixels to one of the file's, along x and y."""
        return restoring_factors(self.aspect)

    def restored(self) -> "FieldOfView":
        """The round field, as it lies in what `restore_shape` gives."""
        return replace(self, outline=self.outline * self.factors, aspect=1)

    def restore_point(self, point: Point) -> Point:
        x, y = (self.factors * point).tolist()
        return x, y

    def restore_shape(self, image: np.ndarray) -> np.ndarray:
        """A boolean mask or a photograph, in the shape that makes the field round."""
        if self.aspect == 1:
            return image
        size = np.rint(image.shape[1::-1] * self.factors).astype(int).tolist()
        if image.dtype == bool:
            return cv2.resize(image.view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT).view(bool)
        return cv2.resize(image, size, interpolation=cv2.INTER_CUBIC)

    def mask(self, shape: tuple[int, ...]) -> np.ndarray:
        return fill_outline(self.outline, shape).view(bool)


class FieldMask(np.ndarray):
    """A field's mask that also knows its diameter and aspect, which a mask alone gives only roughly, if at all.

    What is made from it, such as a slice or a resized copy, does not.
    """

    field: FieldOfView | None = None

    @classmethod
    def of(cls, field: FieldOfView, shape: tuple[int, ...]) -> "FieldMask":
        mask = field.mask(shape).view(cls)
        mask.field = field
        return mask

    def __array_wrap__(self, array: np.ndarray, context: Any = None, return_scalar: bool = False) -> Any:
        """Arithmetic gives plain arrays and numbers."""
        return np.asarray(array)[()]

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def restoring_factors(aspect: float) -> np.ndarray:
    return np.array([max(1.0, 1 / aspect), max(1.0, aspect)])


def fill_outline(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Draw a convex outline as 1 on 0."""
    centres = np.clip(outline - 0.5, np.floor(outline.min(axis=0)), np.ceil(outline.max(axis=0)) - 1)
    points = np.round(centres * 2**SUBPIXEL_BITS).astype(np.int32)
    return cv2.fillConvexPoly(np.zeros(shape[:2], np.uint8), points, 1, shift=SUBPIXEL_BITS)
