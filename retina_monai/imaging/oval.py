"""An oval rim, which shows how its photograph was squashed or stretched."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_monai.core.field import MOST_ASPECT
from retina_monai.imaging.rim import CLEAN_SHARE, LEAST_POINTS, TOLERANCE_PX, Rim, find_rim, least_squares
from retina_monai.imaging.thumbnail import Thumbnail

# Real cameras' rims are a little out of round, and seem more so the less of them is seen.
ROUND_ASPECT, SLIGHT_ASPECT = 1.022, 1.15
LEAST_WHOLE_ASPECT, LEAST_CLEAN_ASPECT, LEAST_UNCLEAN_ASPECT = 1.03, 1.045, 1.06
LEAST_SHARE = 0.6
LEAST_GAIN = 1.15  # of a slight oval's fit over a circle's

_SAMPLES = np.linspace(0, 1, 12, endpoint=False)[:, None, None] + np.outer([1 / 4, 1 / 6, 1 / 9], range(4))


@dataclass(frozen=True)
class _Oval:
    equation: np.ndarray  # the factors of `_equations`
    points: np.ndarray  # all that it was fitted to
    misfits: np.ndarray

    @property
    def aspect(self) -> float:
        """Its width over its height."""
        return max(-float(self.equation[0]), 0) ** 0.5

    @property
    def share(self) -> float:
        return np.count_nonzero(self.misfits < TOLERANCE_PX) / len(self.misfits)

    @property
    def least_telling_aspect(self) -> float:
        if self.share <= CLEAN_SHARE:
            return LEAST_UNCLEAN_ASPECT
        is_whole = len(self.points) > 0.65 * cv2.arcLength(cv2.convexHull(self.points), closed=True)
        return LEAST_WHOLE_ASPECT if is_whole else LEAST_CLEAN_ASPECT

    @property
    def is_seen_on_both_sides(self) -> bool:
        a, b, c, _ = self.equation.tolist()
        return (
            cv2.pointPolygonTest(cv2.convexHull(self.points[self.misfits < TOLERANCE_PX]), (b / 2, -c / 2 / a), False)
            > 0
        )

    def is_within(self, aspect: float) -> bool:
        return 1 / aspect < self.aspect < aspect


def find_restored_rim(rgb: np.ndarray, thumbnail: Thumbnail) -> tuple[Rim | None, Thumbnail]:
    """The rim, and the thumbnail in which it is round: the one given, unless that shows an oval."""
    first, *others = thumbnail.levels
    circle = find_rim([first])
    if not (circle and circle.share > CLEAN_SHARE):
        if (oval := _plain_oval(thumbnail)) and (found := _restored(rgb, thumbnail, oval)):
            return found
        circle = find_rim(others, circle)
    if (oval := _better_oval(thumbnail, circle)) and (found := _restored(rgb, thumbnail, oval)):
        return found
    return circle, thumbnail


def _restored(rgb: np.ndarray, thumbnail: Thumbnail, oval: _Oval) -> tuple[Rim, Thumbnail] | None:
    aspect = round(float(oval.aspect * thumbnail.scale[0] / thumbnail.scale[1]), 3)
    restored = Thumbnail(rgb, 1 if 1 / LEAST_WHOLE_ASPECT < aspect < LEAST_WHOLE_ASPECT else aspect)
    return (rim, restored) if (rim := find_rim(restored.levels)) else None


def _plain_oval(thumbnail: Thumbnail) -> _Oval | None:
    """Most are so plain that the other levels need not be searched."""
    contours = thumbnail.levels[0].contours
    if not contours or len(points := _curved(contours[0])) < LEAST_POINTS:
        return None
    oval = _fit(points, slice(None))
    is_plain = oval.share > CLEAN_SHARE and oval.is_within(MOST_ASPECT) and not oval.is_within(SLIGHT_ASPECT)
    return oval if is_plain and len(_sharp(points, thumbnail)) > LEAST_SHARE * len(points) else None


def _better_oval(thumbnail: Thumbnail, circle: Rim | None) -> _Oval | None:
    """One that fits clearly better than the best circle."""
    if circle and _is_plainly_round(circle):
        return None
    oval = _best_oval(thumbnail)
    if oval is None or oval.is_within(oval.least_telling_aspect):
        return None
    is_slight = oval.is_within(SLIGHT_ASPECT) or oval.share < 0.8
    if is_slight and not oval.is_seen_on_both_sides:
        return None
    if circle is None:
        return oval
    curves = [oval.points, _curved(circle.contour)]
    rival = max(_support(np.hypot(*(points - circle.centre).T) - circle.radius) for points in curves)
    if is_slight:  # as a shadow may make a circle, so only its sharp edge counts
        return oval if _support(oval.misfits) >= LEAST_GAIN * rival else None
    return oval if max(_support(_misfits(oval.equation[None], *_equations(one))) for one in curves) >= rival else None


def _is_plainly_round(circle: Rim) -> bool:
    is_most = circle.share > 0.8 or len(circle.points) > 0.7 * len(_curved(circle.contour))
    return is_most and _fit(circle.points, slice(None)).is_within(ROUND_ASPECT)


def _best_oval(thumbnail: Thumbnail) -> _Oval | None:
    best = None
    for level in thumbnail.levels:
        for contour in level.contours:
            oval = _fit_by_consensus(_sharp(_curved(contour), thumbnail))
            if oval and oval.share > LEAST_SHARE and (best is None or _support(oval.misfits) > _support(best.misfits)):
                best = oval
        if best and best.share > CLEAN_SHARE:
            break
    return best


def _curved(contour: np.ndarray) -> np.ndarray:
    """Without the straight cuts of a frame, which would make a circle look flattened."""
    (x, y), (left, top, width, height) = contour.T, cv2.boundingRect(contour)
    return contour[(x > left + 1) & (y > top + 1) & (x < left + width - 2) & (y < top + height - 2)]


def _sharp(points: np.ndarray, thumbnail: Thumbnail) -> np.ndarray:
    """Without the soft edges of shadows."""
    near, far = (steps[points[:, 1], points[:, 0]] for steps in thumbnail.steps)
    return points[near > 0.62 * far + 1]


def _fit_by_consensus(points: np.ndarray) -> _Oval | None:
    if len(points) < LEAST_POINTS:
        return None
    terms, squares = _equations(points)
    samples = (_SAMPLES.reshape(-1, 4) % 1 * len(points)).astype(int)
    samples = samples[np.abs(np.linalg.det(terms[samples])) > 1]
    if not len(samples):
        return None
    candidates = np.linalg.solve(terms[samples], squares[samples, None])[..., 0]
    votes = _misfits(candidates, terms[::3], squares[::3]) < TOLERANCE_PX
    misfits = _misfits(candidates[votes.sum(axis=1).argmax(), None], terms, squares)[0]
    for _ in range(2):
        misfits = (oval := _fit(points, misfits < TOLERANCE_PX)).misfits
    return oval if oval.is_within(MOST_ASPECT) else None


def _fit(points: np.ndarray, chosen: np.ndarray | slice) -> _Oval:
    terms, squares = _equations(points)
    equation = least_squares(terms[chosen], squares[chosen])
    return _Oval(equation, points, _misfits(equation[None], terms, squares)[0])


def _equations(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An upright oval is linear in (y², x, y, 1): x² = -aspect² y² + b x + c y + d"""
    x, y = points.T.astype(float)
    return np.array([y**2, x, y, np.ones(len(x))]).T, x**2


def _misfits(ovals: np.ndarray, terms: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Each point's distance from each oval, nearly: the equation's error over its slope."""
    (_, x, y, _), (a, b, c, _) = terms.T, ovals.T[..., None]
    return np.abs(squares - ovals @ terms.T) / np.sqrt((2 * x - b) ** 2 + (2 * a * y + c) ** 2 + 1e-9)


def _support(misfits: np.ndarray) -> float:
    """The number of points on a curve, each counting less the further off it is."""
    return float(np.maximum(1 - (misfits / TOLERANCE_PX) ** 2, 0).sum())
