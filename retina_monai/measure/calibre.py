"""The central retinal artery and vein equivalents, CRAE and CRVE (Knudtson et al. 2003)."""

from collections.abc import Iterable

import numpy as np

from retina_monai.core.prediction import ARTERIES, VEINS
from retina_monai.measure.graph import Graph
from retina_monai.measure.segments import Points
from retina_monai.measure.zones import ZONE_B, Disc

FACTORS = {ARTERIES: 0.88, VEINS: 0.95}
WIDEST, FEWEST = 6, 4
LEAST_VISIBLE = 0.7  # of zone B
# A circle meets a trunk or its branches, never both. With several circles where vessels enter the zone, the result
# doesn't jump when a fork moves over its edge, or the mask has a gap there.
CIRCLES = np.linspace(ZONE_B[0], 0.7, 13)
LEAST_STRETCH = 0.45  # disc diameters of vessel that a width is taken from, beyond the zone if it holds less
TRIM = 0.2  # of the narrowest and of the widest of that stretch


def knudtson(widths: Iterable[float], factor: float) -> float:
    """Join the widest with the narrowest as `factor * sqrt(a² + b²)`, round after round, until one is left.

    Of an odd number, the middle one waits for the next round.

    >>> round(knudtson([3, 4], 0.88), 2)
    4.4
    """
    left = sorted(widths)
    while len(left) > 1:
        pairs = len(left) // 2
        left = sorted([factor * np.hypot(left[i], left[-1 - i]) for i in range(pairs)] + left[pairs:-pairs])
    return float(left[0])


def equivalent(graph: Graph, kind: str, disc: Disc) -> tuple[float | None, int]:
    """The equivalent width of the arteries or the veins, if there are enough of them, and how many went into it."""
    met, count = _widest(graph, kind, disc)
    if count < FEWEST:
        return None, count
    return float(np.mean([knudtson((width for width, _ in trunks), FACTORS[kind]) for trunks in met])), count


def entering_vessels(graph: Graph, kind: str, disc: Disc) -> set[int]:
    """The vessels that go into that equivalent. Near a fork they are the trunk and its branches, each in part."""
    return {number for trunks in _widest(graph, kind, disc)[0] for _, number in trunks}


def _widest(graph: Graph, kind: str, disc: Disc) -> tuple[list[list[tuple[float, int]]], int]:
    """The widths and numbers of the widest vessels on each circle that meets the usual count of them; that count."""
    points, distance = graph.points, disc.distance(graph.points.xy)
    vessel, ends = graph.vessel[points.segment], points.ends()
    trunks = []
    for number in np.unique(vessel[disc.holds(ZONE_B, points.xy) & (graph.kind == kind)[points.segment]]):
        own = np.flatnonzero(vessel == number)
        parent = graph.parent[points.segment[own[0]]]
        span = distance[own if parent < 0 else np.append(own, ends[parent, 1])]  # with no gap at the fork
        trunks.append((span.min(), span.max(), (_width_in_zone(points[own], disc), int(number))))

    met = [sorted(trunk for near, far, trunk in trunks if near < circle <= far)[-WIDEST:] for circle in CIRCLES]
    count = int(np.median([len(widths) for widths in met]))
    return [widths for widths in met if len(widths) >= count], count


def _width_in_zone(vessel: Points, disc: Disc) -> float:
    """A trimmed mean, which a stretch that touches another vessel doesn't move."""
    vessel = vessel[np.argsort(abs(disc.distance(vessel.xy) - np.mean(ZONE_B)), kind="stable")]
    stretch = vessel.weight * vessel.length / disc.diameter
    taken = disc.holds(ZONE_B, vessel.xy) | (stretch.cumsum() < LEAST_STRETCH)
    widths, stretch = vessel.width[taken], stretch[taken]
    order = np.argsort(widths)
    shares = np.diff((stretch[order].cumsum() / stretch.sum()).clip(TRIM, 1 - TRIM), prepend=TRIM)
    return float(np.average(widths[order], weights=shares))
