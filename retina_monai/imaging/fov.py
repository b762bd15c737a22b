"""Finding the field of view."""

from dataclasses import replace

import cv2
import numpy as np

from retina_monai.core.field import FieldOfView, restoring_factors
from retina_monai.errors import InputError
from retina_monai.imaging.frame import Edge, find_edges
from retina_monai.imaging.oval import find_restored_rim
from retina_monai.imaging.pairs import shows_several_fields
from retina_monai.imaging.thumbnail import Level, Thumbnail

HARMLESS_PX = 2  # of a dark line along the image's edge
SEVERAL_FIELDS = "it shows more than one field, as of two eyes or a stereo pair; save each as a file of its own"


def find_fov(rgb: np.ndarray, stated_aspect: float | None = None) -> FieldOfView:
    """Find the retina in an 8-bit (rows, columns, 3) photograph, whatever surrounds it.

    Args:
        stated_aspect: The field's width over its height by the file's header. It holds unless the rim contradicts it.

    Raises:
        InputError: If there are several fields.
    """
    thumbnail = Thumbnail(rgb, stated_aspect or 1)
    field = _within_frame(rgb, thumbnail)
    if shows_several_fields(rgb, thumbnail, field, lambda part: _within_frame(part, Thumbnail(part, thumbnail.aspect))):
        raise InputError(SEVERAL_FIELDS)
    return field


def _within_frame(rgb: np.ndarray, thumbnail: Thumbnail) -> FieldOfView:
    """A frame may hide the rim, or pass for retina, so the search is repeated without it."""
    field = _search(rgb, thumbnail)
    if not (edges := _cutting_edges(rgb, thumbnail, field)):
        return field
    box = np.array([(0, 0), rgb.shape[1::-1]])
    for edge in edges:
        box[int(edge.outwards > 0), edge.axis] = edge.place - edge.outwards * edge.blur
    (left, top), (right, bottom) = box
    picture = rgb[top:bottom, left:right]
    framed = _search(picture, Thumbnail(picture, thumbnail.aspect))
    if field.is_scale_known and not framed.is_scale_known:
        corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32)
        return replace(field, outline=_hull(cv2.intersectConvexConvex(np.float32(field.outline), corners)[1]))
    return replace(framed, outline=(framed.outline + box[0]).round(1))


def _cutting_edges(rgb: np.ndarray, thumbnail: Thumbnail, field: FieldOfView) -> list[Edge]:
    if not field.is_scale_known:
        places = np.argwhere(thumbnail.shaded)[:, ::-1] * thumbnail.scale
        reach = np.sqrt(len(places) * thumbnail.scale.prod()) / 4
        return list(find_edges(rgb, np.median(places, axis=0), reach)) if len(places) else []

    def matters(edge: Edge) -> bool:
        """A dark edge that the outline follows is the camera's own. The thumbnail blurs one at the image's edge."""
        side, tolerance = int(edge.outwards > 0), 2.5 * thumbnail.scale[edge.axis]
        overshoot = edge.outwards * ((start, stop)[side][edge.axis] - edge.place)
        depth = abs(side * rgb.shape[1 - edge.axis] - edge.place)
        return overshoot > (-edge.blur if edge.is_bright or HARMLESS_PX < depth < tolerance else tolerance)

    start, stop = field.outline.min(axis=0), field.outline.max(axis=0)
    return list(filter(matters, find_edges(rgb, (start + stop) / 2, min(stop - start) / 4)))


def _search(rgb: np.ndarray, thumbnail: Thumbnail) -> FieldOfView:
    rim, thumbnail = find_restored_rim(rgb, thumbnail)
    region = rim.region() if rim else _without_rim(thumbnail)
    size, scale, factors = thumbnail.size, thumbnail.scale, restoring_factors(thumbnail.aspect)
    # Points on the thumbnail's edge stand for the frame's edge, not for the middle of a large pixel.
    outline = _hull((region + 0.5 - 0.5 * (region <= 0) + 0.5 * (region >= size - 1)) * scale)
    if rim:
        radius = (rim.radius + 0.5) * (scale * factors).mean()
    else:
        radius = cv2.minEnclosingCircle((outline * factors).astype(np.float32))[1]
    return FieldOfView(outline, round(2 * float(radius), 1), rim is not None, thumbnail.aspect)


def _hull(points: np.ndarray) -> np.ndarray:
    return cv2.convexHull(points.astype(np.float32))[:, 0].astype(float).round(1)


def _without_rim(thumbnail: Thumbnail) -> np.ndarray:
    """All that is not blank border: a crop or a montage."""
    width, height = thumbnail.size
    region = np.array([[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]])
    for is_page, difference in enumerate(thumbnail.differences):
        is_blank = np.mean(difference <= (0 if is_page else 8)) > 0.05
        if is_blank and (found := Level(difference, 12).contours):
            region = min(region, found[0], key=lambda points: cv2.contourArea(cv2.convexHull(points.astype("i4"))))
    return region
