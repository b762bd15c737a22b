"""The round rim of a field of view, in a thumbnail."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_monai.core.field import fill_outline
from retina_monai.imaging.thumbnail import Level

MAX_SURROUND = 64
TOLERANCE_PX = 1.2
CLEAN_SHARE = 0.9
LEAST_POINTS = 40

_TRIPLES = np.linspace(0, 1, 16, endpoint=False)[:, None, None] + np.outer([1 / 3, 1 / 5, 1 / 8], range(3))
_ANGLES = np.linspace(0, 2 * np.pi, 120, endpoint=False)
_UNIT_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


@dataclass(frozen=True)
class Rim:
    centre: np.ndarray
    radius: float
    difference: np.ndarray  # the image that it was found in
    contour: np.ndarray
    points: np.ndarray  # those of the contour that lie on the circle
    share: float  # theirs, of the contour's points that are off the frame's edge

    def levels_at(self, *offsets: float) -> np.ndarray:
        """The image's values so many pixels outside the points, a sorted row for each offset."""
        places = self.points + np.array(offsets)[:, None, None] * (self.points - self.centre) / self.radius
        x, y = np.rint(places).astype(int).transpose(2, 0, 1)
        height, width = self.difference.shape
        return np.sort(self.difference[y.clip(0, height - 1), x.clip(0, width - 1)].astype(np.int32))

    def region(self) -> np.ndarray:
        """The circle, less what is no brighter than the surround: a straight cut, or total darkness."""
        circle = self.centre + self.radius * _UNIT_CIRCLE
        inside, outside = self.levels_at(-4, 4)
        level = min(1.5 * quantile(outside, 0.9) + 3, (quantile(inside) + quantile(outside)) / 2)
        within = self.difference * fill_outline(circle + 0.5, self.difference.shape)
        visible = Level(within, level).contours or [self.contour]
        # Where the hull runs along the circle it grows, so that it trims only where the field really ends sooner.
        hull = cv2.convexHull(visible[0])[:, 0]
        distance = np.hypot(*(hull - self.centre).T)[:, None]
        grown = np.where(distance > self.radius - 2, hull + 2 * (hull - self.centre) / self.radius, hull)
        grown = np.clip(grown, hull.min(axis=0), hull.max(axis=0)).astype(np.float32)
        return cv2.intersectConvexConvex(circle.astype(np.float32), cv2.convexHull(grown))[1][:, 0].round(2)


def find_rim(levels: list[Level], best: Rim | None = None) -> Rim | None:
    """The longest at any of the levels, unless the `best` so far is longer."""
    for level in levels:
        for contour in level.contours:
            if best and len(contour) <= len(best.points):
                continue
            rim = _fit_circle(contour, level.difference)
            if rim and (best is None or len(rim.points) > len(best.points)) and _is_rim(rim):
                best = rim
        if best and best.share > CLEAN_SHARE:
            break
    return best


def quantile(ascending: np.ndarray, share: float = 0.5) -> float:
    """NumPy's takes longer to set out than a rim takes to find."""
    low, rest = divmod(share * (len(ascending) - 1), 1)
    first, second = float(ascending[int(low)]), float(ascending[int(low) + (rest > 0)])
    return first + rest * (second - first)


def least_squares(terms: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """By the normal equations, which is several times as quick as NumPy's."""
    return cv2.solve(terms.T @ terms, terms.T @ targets[:, None], flags=cv2.DECOMP_SVD)[1][:, 0]


def _fit_circle(contour: np.ndarray, difference: np.ndarray) -> Rim | None:
    """Fit by consensus, since notches, straight cuts and shadows also lie on the contour."""
    points = _off_the_frame(contour, difference)
    if len(points) < LEAST_POINTS:
        return None
    # A circle is linear in (x, y, 1): x² + y² = 2 cx x + 2 cy y + r² - cx² - cy²
    terms, squares = np.column_stack([2 * points, np.ones(len(points))]), points**2 @ np.ones(2)
    triples = (_TRIPLES.reshape(-1, 3) % 1 * len(points)).astype(int)
    triples = triples[np.abs(np.linalg.det(terms[triples])) > 1]
    if not len(triples):
        return None

    def near(circles: np.ndarray) -> np.ndarray:
        radii = np.sqrt(circles[:, 2] + (circles[:, :2] ** 2).sum(axis=1))
        return np.abs(squares - circles @ terms.T) < 2 * TOLERANCE_PX * radii[:, None]

    votes = near(np.linalg.solve(terms[triples], squares[triples, None])[..., 0])
    on_circle = votes[votes.view(np.uint8).sum(axis=1, dtype=np.uint16).argmax()]
    for _ in range(2):
        if on_circle.sum() < 3:
            return None
        circle = least_squares(terms[on_circle], squares[on_circle])
        on_circle = near(circle[None])[0]
    radius = float(np.sqrt(circle[2] + circle[:2] @ circle[:2]))
    return Rim(circle[:2], radius, difference, contour, points[on_circle], float(on_circle.mean()))


def _is_rim(rim: Rim) -> bool:
    """Tell the field's rim from an optic disc, a shadow's edge or part of an ellipse."""
    arc = len(rim.points) / (2 * np.pi * rim.radius)
    if rim.radius > np.hypot(*rim.difference.shape) or not (arc > 0.18 or (arc > 0.06 and rim.share > 0.8)):
        return False
    if np.mean(np.hypot(*(rim.contour - rim.centre).T) > 1.03 * rim.radius) > 0.12:
        return False
    inside, edge, outside, beyond = map(quantile, levels := rim.levels_at(-4, -2.5, 4, 10))
    if outside > min(0.7 * inside, MAX_SURROUND) or abs(outside - beyond) > 0.2 * (inside - outside):
        return False
    if cv2.contourArea(rim.contour) < 0.3 * rim.difference.size:  # as small as a disc in a crop may be
        is_sharp = edge - outside > 0.7 * (quantile(rim.levels_at(-8)[0]) - outside)
        return is_sharp and arc > 0.4 and quantile(levels[3], 0.9) - quantile(levels[3], 0.1) < 0.1 * inside + 2
    return rim.share > CLEAN_SHARE or not _is_stretched(_off_the_frame(rim.contour, rim.difference))


def _is_stretched(points: np.ndarray) -> bool:
    centre, axes, angle = cv2.fitEllipse(points.astype(np.float32))
    along = (points - centre) @ cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2].T
    misfit = np.abs(np.hypot(*(along / np.array(axes) * 2).T) - 1) * max(axes) / 2
    return bool(max(axes) > 1.06 * min(axes) and np.mean(misfit < 1.5 * TOLERANCE_PX) > 0.9)


def _off_the_frame(contour: np.ndarray, image: np.ndarray) -> np.ndarray:
    (x, y), (height, width) = contour.T, image.shape
    return contour[(x > 0) & (y > 0) & (x < width - 1) & (y < height - 1)].astype(float)
