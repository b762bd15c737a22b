"""Smooth centrelines. A path of pixels is up to 8% longer than the line it follows, depending on its direction."""

from dataclasses import dataclass

import numpy as np

from retina_monai.measure.tree import JUNCTION_REACH, Tree

STEP = 2
SMOOTHING = 4  # standard deviation, along the vessel
TIP_EXTENSION = 0.25  # in radii: a skeleton stops a radius short of a blunt tip, but right at a rounded one
LEAST_SEGMENT = 30  # for tortuosity: a shorter piece looks straight whatever the vessel does


@dataclass(frozen=True)
class Centrelines:
    """Points about `STEP` apart, one segment after another."""

    xy: np.ndarray  # as complex numbers
    normal: np.ndarray
    radius: np.ndarray
    length: np.ndarray  # of the centreline that each point stands for
    segment: np.ndarray
    clear: np.ndarray  # away from junctions, where a vessel has a width and a course of its own
    in_loop: np.ndarray  # in a segment that ends where it starts


def smooth_centrelines(tree: Tree, scale: float) -> Centrelines:
    """Resample and smooth every segment, keeping its ends in place. `scale` is the size of the file's pixels."""
    start, stop = _without_hooks(tree)
    counts = np.ceil((stop - start) / STEP).astype(int) + 1
    segment = np.repeat(np.arange(len(counts)), counts)
    first, last = (counts.cumsum() - counts)[segment], (counts.cumsum() - 1)[segment]
    index = np.arange(len(segment))
    along = start[segment] + (stop - start)[segment] * (index - first) / np.maximum(last - first, 1)

    # Laid end to end, all segments are interpolated in one call.
    offset = np.cumsum(tree.length + 1) - tree.length
    points, radius = (
        np.interp(along + offset[segment], tree.along + offset[tree.segment], values)
        for values in (tree.xy @ [1, 1j], tree.radius)
    )
    points = smooth(points, first, last, sigma=max(SMOOTHING, 2.5 * scale) / STEP)
    following, previous = np.minimum(index + 1, last), np.maximum(index - 1, first)
    tangent = np.exp(1j * np.angle(points[following] - points[previous]))

    is_tip = tree.degree[segment] == 1
    outwards = 1.0 * (is_tip[:, 1] & (index == last)) - (is_tip[:, 0] & (index == first))
    points += TIP_EXTENSION * radius * outwards * tangent
    length = (abs(points[following] - points) + abs(points - points[previous])) / 2

    reach = np.where(tree.degree > 2, JUNCTION_REACH * tree.radius[tree.ends], 0)
    clear = (along >= reach[segment, 0]) & (along <= (tree.length - reach[:, 1] + 1e-6)[segment])
    is_loop = np.equal(*tree.node[tree.ends].T)
    return Centrelines(points, 1j * tangent, radius, length, segment, clear, is_loop[segment])


def tortuosity(lines: Centrelines) -> float | None:
    """Total arc over total chord, which a segment that nearly closes can't dominate as it would a mean of ratios."""
    usable = lines.clear & ~lines.in_loop
    points, segment = lines.xy[usable], lines.segment[usable]
    steps, within = np.diff(points), np.diff(segment) == 0
    steps, segment = steps[within], segment[1:][within]
    arcs = np.bincount(segment, abs(steps))
    chords = np.hypot(np.bincount(segment, steps.real), np.bincount(segment, steps.imag))
    long = (arcs >= LEAST_SEGMENT) & (chords > STEP)
    return max(1.0, arcs[long].sum() / chords[long].sum()) if long.any() else None


def _without_hooks(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """Where each segment starts and stops. At a blunt tip a skeleton veers into a corner, losing radius quickly."""
    bounds = []
    for side, slope in enumerate((-0.4, 0.4)):
        score = tree.radius + slope * tree.along
        is_best = score == np.maximum.reduceat(score, tree.ends[:, 0])[tree.segment]
        best = np.maximum.reduceat(tree.along * is_best, tree.ends[:, 0])
        bounds.append(np.where(tree.degree[:, side] == 1, best, tree.along[tree.ends[:, side]]))
    return bounds[0], np.maximum(*bounds)


def smooth(points: np.ndarray, first: np.ndarray, last: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian filter over each segment, continued by reflection through its end points so that they stay put."""
    shifts = np.arange(-round(3 * sigma), round(3 * sigma) + 1)
    weights = np.exp(-((shifts / sigma) ** 2) / 2)
    total = np.zeros_like(points)
    for shift, weight in zip(shifts, weights / weights.sum(), strict=True):
        wanted = np.arange(len(points)) + shift
        pivot = wanted.clip(first, last)
        total += weight * (2 * points[pivot] - points[(2 * pivot - wanted).clip(first, last)])
    return total
