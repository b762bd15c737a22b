"""A photograph at the one scale at which its quality is judged."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_monai.core.field import FieldOfView, fill_outline
from retina_monai.imaging.geometry import Geometry

DIAMETER_PX = 512
RIM_PX = 10
CELL_PX = 16


@dataclass(frozen=True)
class View:
    """Its sides are padded to whole cells."""

    grey: np.ndarray
    rgb: np.ndarray  # at a quarter of the size
    inner: np.ndarray  # 1 in the field but away from its rim, which is the strongest edge of all
    share_seen: float  # of the circle's part in the frame; what lies in total darkness is not in the field's outline
    geometry: Geometry

    @classmethod
    def of(cls, rgb: np.ndarray, fov: FieldOfView) -> "View":
        geometry = Geometry.around(fov, rgb.shape, DIAMETER_PX)
        rows, columns = geometry.working_shape
        box = rgb[geometry.rows, geometry.columns]
        twice = cv2.resize(cv2.cvtColor(box, cv2.COLOR_RGB2GRAY), (2 * columns, 2 * rows))
        grey = cv2.resize(twice, (columns, rows), interpolation=cv2.INTER_AREA)
        inner = cv2.erode(geometry.working_fov(), np.ones((2 * RIM_PX + 1,) * 2, np.uint8), borderValue=0)
        padding = 0, -rows % CELL_PX, 0, -columns % CELL_PX
        grey = cv2.copyMakeBorder(grey, *padding, cv2.BORDER_REFLECT_101)
        inner = cv2.copyMakeBorder(inner, *padding, cv2.BORDER_CONSTANT)
        to_box = np.column_stack([np.diag(4 / geometry.scale), 2 / geometry.scale - 0.5])
        size = inner.shape[1] // 4, inner.shape[0] // 4
        colour = cv2.warpAffine(box, to_box, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        return cls(grey, colour, inner, _share_seen(geometry), geometry)


def _share_seen(geometry: Geometry) -> float:
    if not geometry.fov.is_scale_known:
        return 1
    scale = 200 / max(geometry.shape) * geometry.fov.factors
    outline, shape = geometry.fov.outline * scale, tuple(max(1, round(side)) for side in geometry.shape * scale[::-1])
    centre, radius = cv2.minEnclosingCircle(outline.astype(np.float32))
    circle = cv2.circle(np.zeros(shape, np.uint8), np.int32(centre), int(radius), 1, cv2.FILLED)
    return min(1, cv2.countNonZero(fill_outline(outline, shape)) / max(1, cv2.countNonZero(circle)))
