"""Finding the field of view."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from retina_monai.core.field import FieldOfView, fill_outline

THUMBNAIL_PX = 400
# The rim is a sharp circle at some level of difference from the surround, but cameras differ in which.
LEVELS = (24, 12, 48, 6, 34, 64, 3, 17, 96)
MAX_SURROUND = 64
RIM_TOLERANCE_PX = 1.2


@dataclass(frozen=True)
class _Rim:
    centre: np.ndarray
    radius: float
    difference: np.ndarray  # the image that it was found in
    contour: np.ndarray
    points: np.ndarray  # those of the contour that lie on the circle
    share: float  # theirs, of the contour's points that are off the frame's edge

    def levels_at(self, offset: float) -> np.ndarray:
        """The image's values `offset` pixels outside the points."""
        places = self.points + offset * (self.points - self.centre) / self.radius
        x, y = np.clip(places, 0, np.array(self.difference.shape[::-1]) - 1).round().astype(int).T
        return self.difference[y, x].astype(float)


def find_fov(rgb: np.ndarray) -> FieldOfView:
    """Find the retina in an 8-bit (rows, columns, 3) photograph, whatever surrounds it."""
    small = cv2.medianBlur(thumbnail(rgb), 3)
    rim = _best_rim(small)
    region = _inside_rim(rim) if rim else _without_rim(small)
    scale = np.array([rgb.shape[1] / small.shape[1], rgb.shape[0] / small.shape[0]])
    # Points on the thumbnail's edge stand for the frame's edge, not for the middle of a large pixel.
    points = region + 0.5 - 0.5 * (region <= 0) + 0.5 * (region >= np.array(small.shape[1::-1]) - 1)
    outline = cv2.convexHull((points * scale).astype(np.float32))[:, 0].astype(float).round(1)
    radius = (rim.radius + 0.5) * scale.mean() if rim else cv2.minEnclosingCircle(outline.astype(np.float32))[1]
    return FieldOfView(outline, round(2 * float(radius), 1), is_scale_known=rim is not None)


def thumbnail(image: np.ndarray) -> np.ndarray:
    factor = min(1.0, THUMBNAIL_PX / max(image.shape[:2]))
    size = [max(1, round(side * factor)) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)


def _differences(small: np.ndarray) -> Iterator[np.ndarray]:
    """Each pixel's distance from a likely surround: black, then the colour that the corners share."""
    corners = small[[0, 0, -1, -1], [0, -1, 0, -1]]
    page = np.median(corners, axis=0)
    is_page = page.max() > 16 and np.count_nonzero(np.abs(corners - page).max(axis=1) <= 6) >= 3
    for surround in [np.zeros(3), *([page] if is_page else [])]:
        red, green, blue = cv2.split(cv2.absdiff(small, (*map(float, surround), 0.0)))
        yield cv2.max(cv2.max(red, green), blue)


def _contours(difference: np.ndarray, level: float) -> list[np.ndarray]:
    """The large outlines at a level, largest first. Opening drops burned-in text and thin frames."""
    above = cv2.morphologyEx((difference > level).view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    contours, _ = cv2.findContours(above, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    large = [
        contour[:, 0] for contour in contours if len(contour) > 60 and cv2.contourArea(contour) > 0.03 * above.size
    ]
    return sorted(large, key=cv2.contourArea, reverse=True)


def _best_rim(small: np.ndarray) -> _Rim | None:
    best = None
    for difference in _differences(small):
        for level in LEVELS:
            for contour in _contours(difference, level):
                rim = _fit_circle(contour, difference)
                if rim and (best is None or len(rim.points) > len(best.points)) and _is_rim(rim):
                    best = rim
            if best and best.share > 0.9:
                return best
    return best


def _fit_circle(contour: np.ndarray, difference: np.ndarray) -> _Rim | None:
    """Fit by consensus, since notches, straight cuts and shadows also lie on the contour."""
    points = _off_the_frame(contour, difference)
    if len(points) < 40:
        return None
    # A circle is linear in (x, y, 1): x² + y² = 2 cx x + 2 cy y + r² - cx² - cy²
    terms, squares = np.column_stack([2 * points, np.ones(len(points))]), (points**2).sum(axis=1)
    places = np.linspace(0, 1, 16, endpoint=False)[:, None, None] + np.outer([1 / 3, 1 / 5, 1 / 8], range(3))
    triples = (places.reshape(-1, 3) % 1 * len(points)).astype(int)
    triples = triples[np.abs(np.linalg.det(terms[triples])) > 1]
    if not len(triples):
        return None

    def near(circles: np.ndarray) -> np.ndarray:
        radii = np.sqrt(circles[:, 2] + (circles[:, :2] ** 2).sum(axis=1))
        return np.abs(squares - circles @ terms.T) < 2 * RIM_TOLERANCE_PX * radii[:, None]

    votes = near(np.linalg.solve(terms[triples], squares[triples, None])[..., 0])
    on_circle = votes[votes.sum(axis=1).argmax()]
    for _ in range(2):
        if on_circle.sum() < 3:
            return None
        circle = np.linalg.lstsq(terms[on_circle], squares[on_circle], rcond=None)[0]
        on_circle = near(circle[None])[0]
    radius = float(np.sqrt(circle[2] + circle[:2] @ circle[:2]))
    return _Rim(circle[:2], radius, difference, contour, points[on_circle], float(on_circle.mean()))


def _is_rim(rim: _Rim) -> bool:
    """Tell the field's rim from an optic disc, a shadow's edge or part of an ellipse."""
    arc = len(rim.points) / (2 * np.pi * rim.radius)
    if rim.radius > np.hypot(*rim.difference.shape) or not (arc > 0.18 or (arc > 0.06 and rim.share > 0.8)):
        return False
    if np.mean(np.hypot(*(rim.contour - rim.centre).T) > 1.03 * rim.radius) > 0.12:
        return False
    inside, edge, outside, beyond = (np.median(rim.levels_at(offset)) for offset in (-4, -2.5, 4, 10))
    if outside > min(0.7 * inside, MAX_SURROUND) or abs(outside - beyond) > 0.2 * (inside - outside):
        return False
    if cv2.contourArea(rim.contour) < 0.3 * rim.difference.size:  # as small as a disc in a crop may be
        is_sharp = edge - outside > 0.7 * (np.median(rim.levels_at(-8)) - outside)
        return bool(is_sharp and arc > 0.4 and np.ptp(np.percentile(rim.levels_at(10), [10, 90])) < 0.1 * inside + 2)
    return rim.share > 0.9 or not _is_stretched(_off_the_frame(rim.contour, rim.difference))


def _is_stretched(points: np.ndarray) -> bool:
    centre, axes, angle = cv2.fitEllipse(points.astype(np.float32))
    along = (points - centre) @ cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2].T
    misfit = np.abs(np.hypot(*(along / np.array(axes) * 2).T) - 1) * max(axes) / 2
    return bool(max(axes) > 1.06 * min(axes) and np.mean(misfit < 1.5 * RIM_TOLERANCE_PX) > 0.9)


def _off_the_frame(contour: np.ndarray, image: np.ndarray) -> np.ndarray:
    return contour[((contour > 0) & (contour < np.array(image.shape[::-1]) - 1)).all(axis=1)].astype(float)


def _inside_rim(rim: _Rim) -> np.ndarray:
    """The circle, less what is no brighter than the surround: a straight cut, or total darkness."""
    angles = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    circle = rim.centre + rim.radius * np.column_stack([np.cos(angles), np.sin(angles)])
    inside, outside = rim.levels_at(-4), rim.levels_at(4)
    level = min(1.5 * np.percentile(outside, 90) + 3, (np.median(inside) + np.median(outside)) / 2)
    visible = _contours(rim.difference * fill_outline(circle + 0.5, rim.difference.shape), level) or [rim.contour]
    # Where the hull runs along the circle it grows, so that it trims only where the field really ends sooner.
    hull = cv2.convexHull(visible[0])[:, 0]
    distance = np.hypot(*(hull - rim.centre).T)[:, None]
    grown = np.where(distance > rim.radius - 2, hull + 2 * (hull - rim.centre) / rim.radius, hull)
    grown = np.clip(grown, hull.min(axis=0), hull.max(axis=0)).astype(np.float32)
    return cv2.intersectConvexConvex(circle.astype(np.float32), cv2.convexHull(grown))[1][:, 0].round(2)


def _without_rim(small: np.ndarray) -> np.ndarray:
    """All that is not blank border: a crop, a montage or a stretched photograph."""
    height, width = small.shape[:2]
    region = np.array([[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]])
    for is_page, difference in enumerate(_differences(small)):
        is_blank = np.mean(difference <= (0 if is_page else 8)) > 0.05
        if is_blank and (contours := _contours(difference, 12)):
            region = min(region, contours[0], key=lambda points: cv2.contourArea(cv2.convexHull(points.astype("i4"))))
    return region
