"""The traced segments of an eye's masks, laid over each other in the image, without what lies on the disc."""

from dataclasses import dataclass, fields, replace

import numpy as np

from retina_monai.core.lazy import scipy
from retina_monai.measure.grid import Grid
from retina_monai.measure.tracing import Tracing
from retina_monai.measure.tree import group_junctions
from retina_monai.measure.zones import Disc

TIP, ON_DISC = -1, -2  # what a segment ends in, if not in a junction
CROSSING_REACH = 2.2  # in radii: vessels that cross at 35 degrees share a centreline for that far
# A corner turns by this many radians over so many points each way, and has vessel this far beyond its outer edge.
CORNER_TURN, CORNER_POINTS, ARM = 0.9, 6, 3
FEWEST_POINTS = 2  # clear of junctions


@dataclass(frozen=True)
class Points:
    """Centreline points, one segment after another, in grid pixels from the image's top left corner."""

    xy: np.ndarray
    normal: np.ndarray
    width: np.ndarray
    weight: np.ndarray  # how much that width counts in a mean
    length: np.ndarray  # of the centreline that each point stands for
    clear: np.ndarray  # away from junctions
    segment: np.ndarray

    def __getitem__(self, index: np.ndarray) -> "Points":
        return Points(*(values[index] for values in vars(self).values()))

    def ends(self) -> np.ndarray:
        """(segments, 2): the places of each segment's first and last point."""
        return bounds(self.segment)

    def mean_widths(self, groups: np.ndarray, size: int = 0) -> np.ndarray:
        """NaN for a group without points."""
        with np.errstate(invalid="ignore"):
            return np.bincount(groups, self.width * self.weight, size) / np.bincount(groups, self.weight, size)


@dataclass(frozen=True)
class Segments:
    points: Points
    kind: np.ndarray  # the name of the layer that each was traced in
    junction: np.ndarray  # (segments, 2): the junction at each end, or `TIP`, or `ON_DISC`


def bounds(groups: np.ndarray) -> np.ndarray:
    """(runs, 2): the first and the last place of each run of equal numbers, none of them negative."""
    return np.column_stack([np.flatnonzero(np.diff(groups, **{side: -1})) for side in ("prepend", "append")])


def cut_segments(tracings: dict[str, Tracing], vessels: Grid, disc: Disc | None) -> Segments:
    """Every layer's segments, numbered on from those of the last. `vessels` has them all, of any kind."""
    parts: list[Segments] = []
    segments = junctions = 0
    for kind, tracing in tracings.items():
        points, junction = _cut(tracing, vessels, disc)
        points = replace(points, segment=points.segment + segments)
        parts.append(Segments(points, np.full(len(junction), kind), junction + junctions * (junction >= 0)))
        segments, junctions = segments + len(junction), junctions + junction.max(initial=0) + 1
    points = Points(*(np.concatenate([getattr(part.points, field.name) for part in parts]) for field in fields(Points)))
    return Segments(points, np.concatenate([p.kind for p in parts]), np.concatenate([p.junction for p in parts]))


def _cut(tracing: Tracing, vessels: Grid, disc: Disc | None) -> tuple[Points, np.ndarray]:
    """One layer's points, and the junctions at its segments' ends."""
    lines, (junction, is_within_junction) = tracing.lines, group_junctions(tracing.tree, CROSSING_REACH)
    xy = lines.xy + tracing.grid.origin
    on_disc = disc.distance(xy) < 0 if disc else np.zeros(len(xy), bool)
    kept = (tracing.widths > 0) & ~(is_within_junction[lines.segment] | on_disc | _at_corners(tracing, vessels))
    run = np.cumsum((np.diff(lines.segment, prepend=-1) != 0) | ~kept)
    places = np.flatnonzero(kept & (np.bincount(run, kept & lines.clear)[run] >= FEWEST_POINTS))
    weight = np.where(lines.clear, 1, 1e-3)
    points = Points(xy, lines.normal, tracing.widths, weight, lines.length, lines.clear, run)[places]
    points = replace(points, segment=np.unique(points.segment, return_inverse=True)[1])

    ends = places[points.ends()]
    whole = lines.segment[ends[:, 0]]
    uncut = np.where(tracing.tree.degree > 2, junction, TIP)[whole]
    cut = np.where(on_disc.take(np.add(ends, [-1, 1]), mode="clip"), ON_DISC, TIP)
    return points, np.where(ends == bounds(lines.segment)[whole], uncut, cut)


def _at_corners(tracing: Tracing, vessels: Grid) -> np.ndarray:
    """A fork whose third arm was pruned, or is of the other kind, would pass for one vessel with a sharp bend."""
    lines = tracing.lines
    first, last = bounds(lines.segment)[lines.segment].T
    index = np.arange(len(first))
    before, after = np.maximum(index - CORNER_POINTS, first), np.minimum(index + CORNER_POINTS, last)
    turn = np.angle(lines.normal[after] * lines.normal[before].conj())
    outwards = -np.sign(turn) * lines.normal * ((lines.radius[before] + lines.radius[after]) / 2 + ARM)
    beyond = lines.xy + outwards + tracing.grid.origin - vessels.origin
    has_arm = scipy.ndimage.map_coordinates(vessels.solid, [beyond.imag, beyond.real], order=0) > 0
    span = CORNER_POINTS // 2
    passed = np.append(0, np.cumsum(lines.clear & has_arm & (abs(turn) > CORNER_TURN)))
    return passed[np.minimum(index + span, last) + 1] > passed[np.maximum(index - span, first)]
