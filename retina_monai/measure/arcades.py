"""The angle between the temporal arcades, the main vessels that arch above and below the macula."""

from itertools import pairwise

import numpy as np

from retina_monai.measure.graph import Graph
from retina_monai.measure.zones import Disc

RINGS = np.linspace(1, 2, 11)  # disc diameters from the margin: the outer part of zone C
BEARINGS = (15, 100)  # degrees from the line between disc and fovea


def arcade_angle(graph: Graph, kind: str, disc: Disc, fovea: complex) -> float | None:
    """In degrees, at the disc's centre, between the widest vessel on each side of the fovea: a median over rings."""
    points = graph.points[(graph.kind == kind)[graph.points.segment]]
    width = graph.points.mean_widths(graph.vessel[graph.points.segment])[graph.vessel[points.segment]]
    bearing = np.angle((points.xy - disc.centre) * np.conj(fovea - disc.centre), deg=True)
    rings, angle = [disc.holds(ring, points.xy) for ring in pairwise(RINGS)], 0.0
    for side in (bearing, -bearing):
        candidates = [ring & (side > BEARINGS[0]) & (side < BEARINGS[1]) for ring in rings]
        found = [side[here & (width == width[here].max())].mean() for here in candidates if here.any()]
        if len(found) < len(rings) / 2:
            return None
        angle += float(np.median(found))
    return angle
