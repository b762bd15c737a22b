"""Two eyes, or a stereo pair, in one file."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from retina_monai.core.field import FieldOfView
from retina_monai.imaging.thumbnail import Thumbnail

LEAST_WAIST = 0.04  # its depth, as a share of the widest part
LEAST_SIZE = 0.25  # of the second field, against the first
APART = 1.2  # field diameters: what spans more is not two parts of one field
LEAST_LIKENESS = 0.7
LEAST_LIGHT = 10  # grey levels above the surround

Cut = tuple[int, int]  # an axis, 0 for x, and a place on it in the thumbnail
Finder = Callable[[np.ndarray], FieldOfView]


def shows_several_fields(rgb: np.ndarray, thumbnail: Thumbnail, field: FieldOfView, find: Finder) -> bool:
    """`field` is what `find` makes of the whole. Most photographs offer no place to cut, so none is searched twice."""
    outline = field.outline / thumbnail.scale
    box = np.array([outline.min(axis=0), np.ceil(outline.max(axis=0))], int).clip(0, thumbnail.size)
    waists, sides = list(_waists(thumbnail, box)), list(_sides(thumbnail, box))
    if (waists or not field.is_scale_known) and _has_twin_halves(thumbnail):
        return True
    if sides and field.is_scale_known and _has_retina_outside(thumbnail, field):
        return True
    return any(_parts_two(rgb, axis, round(at * thumbnail.scale[axis]), find) for axis, at in [*waists, *sides])


def _waists(thumbnail: Thumbnail, box: np.ndarray) -> Iterator[Cut]:
    """One field is convex, so it never narrows and then widens again."""
    (left, top), (right, bottom) = box
    plane = np.minimum(thumbnail.differences[0], thumbnail.differences[-1])[top:bottom, left:right]
    surround = min(int(corner.min()) for rows in (plane[:4], plane[-4:]) for corner in (rows[:, :4], rows[:, -4:]))
    shown = cv2.threshold(plane, surround + LEAST_LIGHT, 1, cv2.THRESH_BINARY)[1]
    for axis in (0, 1):
        widths = cv2.reduce(shown, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
        hull = np.minimum(np.maximum.accumulate(widths), np.maximum.accumulate(widths[::-1])[::-1])
        depths = (hull - widths) * (hull > LEAST_SIZE * widths.max())
        if depths.max() > LEAST_WAIST * widths.max():
            deepest = np.flatnonzero(depths == depths.max())
            yield axis, int(box[0, axis] + deepest[len(deepest) // 2])


def _sides(thumbnail: Thumbnail, box: np.ndarray) -> Iterator[Cut]:
    """Those of the field that have enough of a picture beyond them."""
    least = LEAST_SIZE * max(box[1] - box[0])
    for axis, (start, stop) in enumerate(box.T.tolist()):
        for at, beyond in ((start, range(start)), (stop, range(stop, thumbnail.size[axis]))):
            if len(beyond) > least and np.count_nonzero(thumbnail.shaded.take(beyond, 1 - axis)) > least**2 / 2:
                yield axis, at


def _parts_two(rgb: np.ndarray, axis: int, at: int, find: Finder) -> bool:
    parts = np.split(rgb, [at], 1 - axis)
    if min(part.shape[1 - axis] for part in parts) < 0.1 * rgb.shape[1 - axis]:
        return False
    first, second = (find(np.ascontiguousarray(part)) for part in parts)
    both = np.vstack([first.outline, second.outline + at * np.eye(2)[axis]])
    small, large = sorted([first.diameter, second.diameter])
    return small > LEAST_SIZE * large and all(one.is_scale_known and _outgrows(both, one) for one in (first, second))


def _outgrows(points: np.ndarray, field: FieldOfView) -> bool:
    return 2 * cv2.minEnclosingCircle((points * field.factors).astype(np.float32))[1] > APART * field.diameter


def _has_retina_outside(thumbnail: Thumbnail, field: FieldOfView) -> bool:
    """Much that has the field's own colour, though it may have no rim."""
    outline, shape = field.outline / thumbnail.scale, thumbnail.shaded.shape
    centre = cv2.minEnclosingCircle((outline * field.factors).astype(np.float32))[0] / field.factors
    radii = APART * field.diameter / 2 / field.factors / thumbnail.scale
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    is_outside = np.hypot((columns - centre[0]) / radii[0], (rows - centre[1]) / radii[1]) > 1
    inside = thumbnail.pixels[FieldOfView(outline, 0, False).mask(shape)].astype(int)
    outside = thumbnail.pixels[is_outside & thumbnail.shaded].astype(int)
    least = max(20, np.median(inside[:, 0] - inside[:, 2]) / 2)
    return bool(np.count_nonzero(outside[:, 0] - outside[:, 2] > least) > 0.1 * len(inside))


def _has_twin_halves(thumbnail: Thumbnail) -> bool:
    """The vessels in the middle of one half are in the other too. A stereo pair's halves often have no rim."""
    green = thumbnail.pixels[..., 1].astype(np.float32)
    detail = (cv2.GaussianBlur(green, None, 1) - cv2.GaussianBlur(green, None, 3)).clip(-3, 3)
    for plane in (detail, detail.T):
        first, second = np.array_split(plane, 2, axis=1)
        height, width = first.shape
        middle = first[height // 4 : -height // 4, width // 4 : -width // 4]
        # What is the same all along a row or a column is a bar, not a vessel.
        if min(first.shape) > 32 and min(np.diff(middle, axis=0).std(), np.diff(middle, axis=1).std()) > 0.1:
            likeness = cv2.matchTemplate(second, middle, cv2.TM_CCOEFF_NORMED)
            if likeness.max() > LEAST_LIKENESS > 2 * np.percentile(likeness, 95):
                return True
    return False
