"""Moving between a file's own pixels and the working scale."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from retina_monai.core.field import FieldOfView, fill_outline
from retina_monai.errors import InputError

MAX_WORKING_PIXELS = 40_000_000


@dataclass(frozen=True)
class Geometry:
    """The box of an image of `shape` that holds the field of view, and its size at the working scale.

    There the field is round, also if the photograph was squashed.
    """

    shape: tuple[int, int]
    fov: FieldOfView
    rows: slice
    columns: slice
    working_shape: tuple[int, int]

    @classmethod
    def around(cls, fov: FieldOfView, shape: tuple[int, ...], working_diameter: float) -> "Geometry":
        left, top = np.maximum(np.floor(fov.outline.min(axis=0)), 0).astype(int).tolist()
        right, bottom = np.minimum(np.ceil(fov.outline.max(axis=0)), shape[1::-1]).astype(int).tolist()
        sides = fov.factors * (right - left, bottom - top)
        width, height = (max(1, round(side * working_diameter / fov.diameter)) for side in sides.tolist())
        if height * width > MAX_WORKING_PIXELS:
            raise InputError(f"a field of view of {fov.diameter:g} px is too small for an image of this size")
        return cls((shape[0], shape[1]), fov, slice(top, bottom), slice(left, right), (height, width))

    @property
    def box_shape(self) -> tuple[int, int]:
        return self.rows.stop - self.rows.start, self.columns.stop - self.columns.start

    @property
    def scale(self) -> np.ndarray:
        """Working pixels to one of the file's, along x and y."""
        return np.divide(self.working_shape, self.box_shape)[::-1]

    def to_working(self, plane: np.ndarray, most_halvings: float = np.inf) -> np.ndarray:
        return resize(plane[self.rows, self.columns], self.working_shape, most_halvings)

    def points_to_working(self, points: np.ndarray) -> np.ndarray:
        return (points - (self.columns.start, self.rows.start)) * self.scale

    def points_to_file(self, points: np.ndarray) -> np.ndarray:
        return points / self.scale + (self.columns.start, self.rows.start)

    def working_field(self) -> FieldOfView:
        diameter = self.fov.diameter * float(np.mean(self.scale / self.fov.factors))
        return replace(self.fov, outline=self.points_to_working(self.fov.outline), diameter=diameter, aspect=1)

    def working_fov(self) -> np.ndarray:
        return fill_outline(self.working_field().outline, self.working_shape)

    def restore(self, plane: np.ndarray) -> np.ndarray:
        """Put a working-scale plane back on the file's pixels, with zero outside the field of view."""
        restored = fill_outline(self.fov.outline, self.shape).astype(plane.dtype, copy=False)
        restored[self.rows, self.columns] *= cv2.resize(plane, self.box_shape[::-1], interpolation=cv2.INTER_CUBIC)
        return restored


def resize(plane: np.ndarray, shape: tuple[int, int], most_halvings: float = np.inf) -> np.ndarray:
    """Resize without aliasing. Averaging is slow except over blocks of 2x2, so shrink by way of a multiple.

    With `most_halvings`, a much larger plane is resized sooner, and keeps more of its noise.
    """
    ratio = max(plane.shape[0] / shape[0], 0.99 * plane.shape[1] / shape[1])  # they differ for an oval field
    halvings = int(np.clip(np.ceil(np.log2(ratio / 1.3)), 0, most_halvings))
    height, width = (side * 2**halvings for side in shape)
    plane = cv2.resize(plane, (width, height), interpolation=cv2.INTER_LINEAR if halvings else cv2.INTER_CUBIC)
    for _ in range(halvings):
        height, width = height // 2, width // 2
        plane = cv2.resize(plane, (width, height), interpolation=cv2.INTER_AREA)
    return plane
