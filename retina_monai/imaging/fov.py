"""Finding the field of view."""

import cv2
import numpy as np

from retina_monai.core.field import FieldOfView, restoring_factors
from retina_monai.imaging.oval import find_restored_rim
from retina_monai.imaging.thumbnail import Level, Thumbnail


def find_fov(rgb: np.ndarray, stated_aspect: float | None = None) -> FieldOfView:
    """Find the retina in an 8-bit (rows, columns, 3) photograph, whatever surrounds it.

    Args:
        stated_aspect: The field's width over its height by the file's header. It holds unless the rim contradicts it.
    """
    rim, thumbnail = find_restored_rim(rgb, Thumbnail(rgb, stated_aspect or 1))
    region = rim.region() if rim else _without_rim(thumbnail)
    size, scale, factors = thumbnail.size, thumbnail.scale, restoring_factors(thumbnail.aspect)
    # Points on the thumbnail's edge stand for the frame's edge, not for the middle of a large pixel.
    points = region + 0.5 - 0.5 * (region <= 0) + 0.5 * (region >= size - 1)
    outline = cv2.convexHull((points * scale).astype(np.float32))[:, 0].astype(float).round(1)
    if rim:
        radius = (rim.radius + 0.5) * (scale * factors).mean()
    else:
        radius = cv2.minEnclosingCircle((outline * factors).astype(np.float32))[1]
    return FieldOfView(outline, round(2 * float(radius), 1), rim is not None, thumbnail.aspect)


def _without_rim(thumbnail: Thumbnail) -> np.ndarray:
    """All that is not blank border: a crop or a montage."""
    width, height = thumbnail.size
    region = np.array([[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]])
    for is_page, difference in enumerate(thumbnail.differences):
        is_blank = np.mean(difference <= (0 if is_page else 8)) > 0.05
        if is_blank and (found := Level(difference, 12).contours):
            region = min(region, found[0], key=lambda points: cv2.contourArea(cv2.convexHull(points.astype("i4"))))
    return region
