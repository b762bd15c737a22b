"""Which segment carries on from which: through a fork, through a crossing, or over a gap in the mask.

Segment `i` has the ends `2 * i` and `2 * i + 1`.
"""

import numpy as np

from retina_monai.core.lazy import scipy
from retina_monai.measure.segments import ON_DISC, Segments

HEADING_POINTS = 7  # the stretch that gives an end its direction
LONGEST_GAP = 45
MOST_BEND_IN_JUNCTION, MOST_BEND_OVER_GAP = np.radians(80), np.radians(50)
# What a join costs beside its bend, in radians.
WIDTH_COST, GAP_COST = 1.2, 0.01


def find_joins(segments: Segments) -> tuple[np.ndarray, np.ndarray]:
    """For each end, the end that it runs on into, or -1. Also the pairs of ends where one branches off the other."""
    points, junction, kind = segments.points, segments.junction.ravel(), segments.kind.repeat(2)
    clear = points[points.clear]
    first, last = clear.ends().T
    inner = np.column_stack([np.minimum(first + HEADING_POINTS, last), np.maximum(last - HEADING_POINTS, first)])
    place = clear.xy[clear.ends().ravel()]
    outwards = place - clear.xy[inner.ravel()]
    width = points.mean_widths(points.segment).repeat(2)

    reach = LONGEST_GAP + 3 * width.max()
    pairs = scipy.spatial.KDTree(np.column_stack([place.real, place.imag])).query_pairs(reach, output_type="ndarray")
    a, b = pairs.T
    pairs = pairs[(a // 2 != b // 2) & (kind[a] == kind[b]) & (junction[pairs] != ON_DISC).all(axis=1)]
    a, b = pairs.T
    gap, meet = place[b] - place[a], (junction[a] == junction[b]) & (junction[a] >= 0)
    bend = abs(np.angle(gap * outwards[a].conj())) + abs(np.angle(-outwards[b] * gap.conj()))
    cost = bend + WIDTH_COST * abs(np.log(width[a] / width[b])) + GAP_COST * abs(gap) * ~meet
    fits = np.where(meet, bend < MOST_BEND_IN_JUNCTION, (bend < MOST_BEND_OVER_GAP) & (abs(gap) < LONGEST_GAP))

    partner = np.full(len(place), -1)
    for one, other in pairs[fits][np.argsort(cost[fits], kind="stable")].tolist():
        if partner[one] < 0 and partner[other] < 0:
            partner[one], partner[other] = other, one
    return partner, pairs[meet & (partner[pairs] < 0).any(axis=1)]
