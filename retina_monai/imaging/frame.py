"""The straight edges at which a picture ends: at bars, a border, or a screenshot's window."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

SAMPLES = 20  # along an edge
LEAST_ROWS = 32
LEAST_STEP, MOST_SPREAD, HARSH_STEP = 10, 6, 24  # grey levels
# As shares of the way from the retina's middle to the image's edge.
SOFTNESS, BAR_DEPTH, STRIP_DEPTH = 0.006, 0.08, 0.016


class Edge(NamedTuple):
    axis: int  # 0 for x, 1 for y
    outwards: int  # -1 or 1
    place: int  # on that axis
    blur: int  # how far inside that the picture is still touched by it
    is_bright: bool  # whether the frame is brighter than the picture, whose last rows then look like a vessel


def find_edges(rgb: np.ndarray, middle: np.ndarray, reach: float) -> Iterator[Edge]:
    """The first on each way out from the (x, y) `middle` of the retina that is straight for `reach` to either side."""
    centre = middle.astype(int).tolist()
    for axis, band in enumerate(_bands(rgb, centre, max(1, int(reach)))):
        for outwards, rows in ((-1, cv2.flip(band, 0)[len(band) - centre[axis] :]), (1, band[centre[axis] :])):
            gap = 1 + round(SOFTNESS * len(rows))
            if len(rows) > LEAST_ROWS and (kept := _before_bar(rows, gap) or _before_strip(rows)):
                frame, picture = rows[kept : kept + 2 * gap, :, 1].max(axis=0), rows[kept - gap - 1, :, 1]
                is_bright = _middle(frame.astype(int) - picture) > HARSH_STEP
                yield Edge(axis, outwards, centre[axis] + outwards * kept, gap // 2 + 1, bool(is_bright))


def _bands(rgb: np.ndarray, centre: list[int], reach: int) -> Iterator[np.ndarray]:
    """A few pixels of every column, then of every row."""
    (height, width, _), (columns, rows) = rgb.shape, (slice(max(0, at - reach), at + reach) for at in centre)
    yield cv2.transpose(cv2.resize(rgb[rows], (width, SAMPLES), interpolation=cv2.INTER_NEAREST))
    yield cv2.resize(rgb[:, columns], (SAMPLES, height), interpolation=cv2.INTER_NEAREST)


def _before_bar(rows: np.ndarray, gap: int) -> int | None:
    """How many rows come before a bar. A sharp edge may be spread over `gap` of them."""
    stop = _strip_start(rows) + 1
    for last in np.flatnonzero(_share_stepping(rows[: stop - gap], rows[gap:stop], LEAST_STEP) > 0.8).tolist():
        steps = abs(np.diff(rows[last:][: 2 * gap + 1].astype(int), axis=0)).sum(axis=(1, 2))
        if (kept := last + int(steps.argmax()) + 1) > 5 * gap and _is_bar(rows, kept, gap):
            return kept
    return None


def _is_bar(rows: np.ndarray, start: int, gap: int) -> bool:
    """It begins at once, unlike a shadow, and has one colour that lasts, unlike a line drawn on the retina."""
    beyond = np.sort(rows[start:][: int(BAR_DEPTH * len(rows)) : gap].astype(np.int32), axis=1)
    low, colour, high = _middle(beyond[:, [SAMPLES // 4, SAMPLES // 2, -SAMPLES // 4]])
    places = [start - 5 * gap, start - gap - 1, min(start + gap, len(rows) - 1)]
    far, near, past = _middle(abs(rows[places] - colour).max(axis=2).T)
    return bool((high - low).max() <= MOST_SPREAD and near > LEAST_STEP and near - past > 0.7 * far)


def _before_strip(rows: np.ndarray) -> int | None:
    """How many rows come before a harsh remnant at the image's edge, as of a caption that was cropped away."""
    start = _strip_start(rows)
    if not (is_harsh := _share_stepping(rows[start:-1], rows[start + 1 :], HARSH_STEP) > 0.35).any():
        return None
    steps = is_harsh * _middle(cv2.absdiff(rows[start:-1], rows[start + 1 :]).max(axis=2).T)
    return start + 1 + int(np.argmax(is_harsh & (steps >= steps.max() / 2)))  # a lesser step is a sharpening halo


def _middle(values: np.ndarray) -> np.ndarray:
    """The median along the first axis, without NumPy's overhead."""
    return np.sort(values, axis=0)[len(values) // 2]


def _strip_start(rows: np.ndarray) -> int:
    return len(rows) - 2 - round(STRIP_DEPTH * len(rows))


def _share_stepping(rows: np.ndarray, later: np.ndarray, step: int) -> np.ndarray:
    is_level = cv2.inRange(cv2.absdiff(rows, later), (0, 0, 0), (step,) * 3)
    return 1 - cv2.reduce(is_level, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[:, 0] / (255 * SAMPLES)
