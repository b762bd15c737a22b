"""Widths, from cross-sections at right angles to the centrelines."""

import cv2
import numpy as np

from retina_monai.measure.centrelines import Centrelines
from retina_monai.measure.grid import FIELD, Grid

# A fixed length, not a share of the tree: a share would grow with the number of thin vessels found.
LARGE_VESSEL_LENGTH = 2 * FIELD
_BATCH = 2048  # OpenCV samples fewer than 32,767 rows a call


def local_widths(grid: Grid, lines: Centrelines) -> np.ndarray:
    """The width at every point. In a junction it is the mean of the rest of the segment, or NaN if there is none."""
    widths = np.full(len(lines.xy), np.nan)
    clear = np.flatnonzero(lines.clear)
    reach = 1.5 * lines.radius + 3
    clear = clear[np.argsort(reach[clear])]  # so that a batch of thin vessels is sampled with short rays
    for start in range(0, len(clear), _BATCH):
        batch = clear[start : start + _BATCH]
        widths[batch] = _cross_sections(grid, lines.xy[batch], lines.normal[batch], reach[batch])

    known = np.isfinite(widths)
    with np.errstate(invalid="ignore"):
        means = np.bincount(lines.segment, np.nan_to_num(widths)) / np.bincount(lines.segment, known)
    return np.where(known, widths, means[lines.segment])


def large_vessel_width(widths: np.ndarray, lengths: np.ndarray) -> float | None:
    """The mean over the widest `LARGE_VESSEL_LENGTH` of centreline, if there is that much."""
    if lengths.sum() < LARGE_VESSEL_LENGTH:
        return None
    order = np.argsort(-widths)
    widest = order[lengths[order].cumsum() <= LARGE_VESSEL_LENGTH]
    return np.average(widths[widest], weights=lengths[widest])


def _cross_sections(grid: Grid, centres: np.ndarray, normals: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Coverage summed from edge to edge; NaN where no edge is within reach, as when a ray runs up a side branch."""
    distances = np.arange(0.5, reach.max() + 1, dtype=np.float32)
    widths = np.zeros(len(centres))
    for direction in (normals, -normals):
        points = centres.astype(np.complex64)[:, None] + direction.astype(np.complex64)[:, None] * distances
        xy = points.view(np.float32).reshape(*points.shape, 2)
        outside = cv2.remap(grid.solid, xy, None, cv2.INTER_NEAREST) == 0
        outside[:, 0] = False  # smoothing can move the centreline of a hairline just off it
        edge = distances[outside.argmax(axis=1)]
        coverage = cv2.remap(grid.coverage, xy, None, cv2.INTER_LINEAR)
        half = (coverage * (distances <= edge[:, None])).sum(axis=1) / 255
        widths += np.where(outside.any(axis=1) & (edge <= reach), half, np.nan)
    return widths
