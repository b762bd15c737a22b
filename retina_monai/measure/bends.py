"""How much vessels wind: tortuosity density (Grisan et al. 2008) and curvature tortuosity (Hart et al. 1999)."""

from dataclasses import dataclass

import numpy as np

from retina_monai.measure.centrelines import STEP, smooth
from retina_monai.measure.graph import Graph
from retina_monai.measure.segments import bounds

SMOOTHING = 3  # standard deviation, after that of the segments: it rounds off their joins
STRAIGHT = 1 / 500  # a curvature under this starts no new turn
LEAST_VESSEL = 30
MOST_TURN = np.pi / 2  # arc over chord of a half circle. As a turn closes its ratio has no bound, and would swamp all.


@dataclass(frozen=True)
class Bends:
    """Points along the vessels. The mean of either figure over some of them, by length, is that part's tortuosity."""

    xy: np.ndarray
    segment: np.ndarray
    length: np.ndarray
    density: np.ndarray
    squared_curvature: np.ndarray


def find_bends(graph: Graph, smoothing: float = SMOOTHING) -> Bends:
    """Follow each vessel through its junctions, and split it into turns where its curvature changes sign.

    A vessel of length L with n turns has the tortuosity density `(n - 1) / n * sum(arc / chord - 1) / L`.
    """
    xy, segment, first, last = _resampled(graph)
    xy, index = smooth(xy, first, last, smoothing / STEP), np.arange(len(xy))
    ahead, behind = xy[np.minimum(index + 1, last)] - xy, xy - xy[np.maximum(index - 1, first)]
    step, length = (ahead + behind) / 2, (abs(ahead) + abs(behind)) / 2
    curvature = np.where((index > first) & (index < last), np.angle(ahead * behind.conj()) / length, 0)

    turn = np.cumsum((index == first) | np.diff(_turns_left(curvature, first), prepend=False)) - 1
    arc = np.bincount(turn, length)
    chord = np.hypot(np.bincount(turn, step.real), np.bincount(turn, step.imag))
    excess = (arc / np.maximum(chord, arc / MOST_TURN) - 1).clip(min=0)
    turns = turn[last] - turn[first] + 1
    return Bends(xy, segment, length, (turns - 1) / turns * (excess / arc)[turn], curvature**2)


def _resampled(graph: Graph) -> tuple[np.ndarray, ...]:
    """Even steps along each vessel that is long enough; their segments; and their vessels' first and last places.

    The centreline within a junction is left out, as thinning pulls it towards the side branch.
    """
    points = graph.points[graph.points.clear]
    along = np.append(0, abs(np.diff(points.xy)).cumsum())
    start, stop = along[bounds(graph.vessel[points.segment])].T
    counts = np.where(stop - start >= LEAST_VESSEL, (stop - start) // STEP + 1, 0).astype(int)
    first, last = (counts.cumsum() - counts).repeat(counts), (counts.cumsum() - 1).repeat(counts)
    at = start.repeat(counts) + STEP * (np.arange(counts.sum()) - first)
    segment = points.segment[np.searchsorted(along, at).clip(max=len(along) - 1)]
    return np.interp(at, along, points.xy), segment, first, last


def _turns_left(curvature: np.ndarray, first: np.ndarray) -> np.ndarray:
    """A straight stretch goes with the nearest curved point of its vessel."""
    place, is_curved = np.arange(len(first)) + first * len(first), abs(curvature) > STRAIGHT
    if not is_curved.any():
        return is_curved
    return np.interp(place, place[is_curved], np.sign(curvature[is_curved])) > 0
