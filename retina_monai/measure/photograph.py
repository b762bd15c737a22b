"""Widths from the photograph. The masks say only where to look."""

from dataclasses import replace

import cv2
import numpy as np

from retina_monai.measure.centrelines import STEP
from retina_monai.measure.profiles import ACROSS, Profiles, fit_widths
from retina_monai.measure.segments import Points, Segments, bounds

PIECE = 12  # points, whose cross-sections make one profile
REACH = 0.8  # of a profile from the centreline, in widths, beside its margin
MARGIN, MARGIN_PX = 5, 4  # in grid pixels or the file's, whichever is more
KEEP_OFF = 1.5  # from another vessel's mask, past which its blur reaches
LEAST_GROUND = 2  # on each side of a vessel
GOOD_ERROR = 0.04  # a width with this relative error counts half
OUTLIER = 0.2  # a width this far from the usual share of the mask's counts half
UNFITTED_WEIGHT = 0.01
LEAST_FITTED_SHARE = 0.2
_BATCH = 30_000  # OpenCV samples fewer than 32,767 rows a call


def with_photograph_widths(
    segments: Segments, pixels: np.ndarray, obstacles: np.ndarray, scale: float
) -> Segments | None:
    """The segments with widths from an RGB photograph's green, or None if it shows too few of the vessels.

    Where no profile can be fitted, as beside another vessel, the mask's width stands in, scaled as it is elsewhere.

    Args:
        obstacles: True where the photograph shows no bare retina: on vessels, and outside the field.
        scale: Grid pixels to one pixel of the photograph.
    """
    points = segments.points
    piece = _pieces(points)
    mask_width = points.mean_widths(piece)
    sampled, profiles, sections = _sample(
        points[points.clear], piece[points.clear], mask_width, pixels, obstacles, scale
    )
    if not len(sampled):
        return None
    width, error = fit_widths(profiles, segments.kind[points.segment[bounds(piece)[sampled, 0]]], scale)
    good = np.isfinite(error)
    if np.count_nonzero(good) < LEAST_FITTED_SHARE * len(mask_width):
        return None
    share = (width / profiles.mask_width)[good]
    usual, fitted = np.median(share), sampled[good]
    widths, weights = usual * mask_width, np.full(len(mask_width), UNFITTED_WEIGHT)
    widths[fitted] = width[good]
    trust = 1 / (1 + (error[good] / GOOD_ERROR) ** 2) / (1 + (np.log(share / usual) / OUTLIER) ** 2)
    weights[fitted] += trust * sections[good] / np.bincount(piece, points.clear)[fitted]
    return replace(segments, points=replace(points, width=widths[piece], weight=points.weight * weights[piece]))


def _pieces(points: Points) -> np.ndarray:
    """Number the equal stretches that each segment's clear points fall into. The others join the nearest."""
    size = np.bincount(points.segment, points.clear).astype(int)
    count = -(-size // PIECE)
    place = (points.clear.cumsum() - 1 - (size.cumsum() - size)[points.segment]).clip(min=0)
    return (count.cumsum() - count)[points.segment] + place * count[points.segment] // size[points.segment]


def _sample(
    points: Points, piece: np.ndarray, width: np.ndarray, pixels: np.ndarray, obstacles: np.ndarray, scale: float
) -> tuple[np.ndarray, Profiles, np.ndarray]:
    """The pieces that have bare ground on both sides, their profiles, and how many cross-sections each is from."""
    reach = REACH * width + max(MARGIN, MARGIN_PX * scale)
    across = (reach[piece, None] * ACROSS).astype(np.float32)
    centres, normals = np.array([points.xy / scale - (0.5 + 0.5j), points.normal / scale], np.complex64)
    rays = centres[:, None] + normals[:, None] * across

    radius = width[piece] / 2
    blocked = _at(rays, obstacles.view(np.uint8), cv2.INTER_NEAREST) > 0
    blocked &= abs(across) > (1.15 * radius + max(1.5, scale))[:, None]  # nearer than that, it is the vessel itself
    free = np.where(blocked, abs(across) - KEEP_OFF, np.inf).reshape(len(rays), 2, -1).min(axis=2)
    usable = free.min(axis=1) > radius + LEAST_GROUND

    sampled, sections = np.unique(piece[usable], return_counts=True)
    starts = bounds(piece[usable])[:, 0]
    seen = _at(rays, pixels, cv2.INTER_LINEAR)[usable, :, 1].astype(np.float32)
    mean = np.add.reduceat(seen, starts) / sections[:, None]
    signs = np.resize(_alternating(STEP / scale), (len(seen), 1))
    grain = np.add.reduceat((seen - mean.repeat(sections, axis=0)) * signs, starts) / sections[:, None]
    free, x = np.minimum.reduceat(free[usable], starts), reach[sampled, None] * ACROSS
    weight = np.minimum(free[:, :1] + x, free[:, 1:] - x).clip(0, 1)
    return sampled, Profiles(mean, grain, weight, reach[sampled], width[sampled]), sections


def _alternating(step_px: float) -> np.ndarray:
    """Weights for a piece's cross-sections, under which the vessel cancels, and noise sums to what it does under ones.

    Cross-sections under two pixels apart are interpolated from the same pixels, and share their noise.
    """
    signs = np.resize(np.repeat([1, -1], np.clip(round(2 / step_px), 1, PIECE // 2)), PIECE)
    apart = step_px * abs(np.arange(PIECE) - np.arange(PIECE)[:, None])
    shared = (2 - apart).clip(min=0) ** 3 - 4 * (1 - apart).clip(min=0) ** 3  # the overlap of two linear kernels
    return signs * np.sqrt(shared.sum() / (signs @ shared @ signs))


def _at(rays: np.ndarray, image: np.ndarray, interpolation: int) -> np.ndarray:
    """Samples of an image, which are 1 outside it."""
    xy = rays.view(np.float32).reshape(*rays.shape, 2)
    batches = np.split(xy, range(_BATCH, len(xy), _BATCH))
    return np.concatenate([cv2.remap(image, batch, None, interpolation, borderValue=1) for batch in batches])
