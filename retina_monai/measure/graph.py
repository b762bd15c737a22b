"""One graph of an eye's vessels, directed away from the disc."""

from dataclasses import dataclass, replace

import numpy as np

from retina_monai.core.lazy import scipy
from retina_monai.measure.joins import find_joins
from retina_monai.measure.segments import ON_DISC, Points, Segments
from retina_monai.measure.zones import Disc

TWIG = 0.6  # a side branch under this share of the main one's width doesn't end a vessel
LEAST_KEPT = 0.88  # unless the main one keeps less than this share of the trunk's width
_FAR = 1e6  # longer than any path


@dataclass(frozen=True)
class Graph:
    """Segments run from junction to junction. A vessel is a chain of them, which only a true fork ends.

    Segments are numbered vessel by vessel, each after its parent, and their points run away from the disc.
    """

    points: Points
    kind: np.ndarray
    parent: np.ndarray  # -1 for a segment that leaves the disc, or whose source can't be seen
    vessel: np.ndarray


def build_graph(segments: Segments, disc: Disc | None) -> Graph:
    points = segments.points
    width = points.mean_widths(points.segment)
    partner, branches = find_joins(segments)
    distance, previous = _walk(segments, partner, branches, disc)
    is_reversed = distance[1::2] < distance[::2]
    start = 2 * np.arange(len(width)) + is_reversed
    source = previous[start]
    while (is_sibling := np.isin(source, start)).any():  # the way led past another segment's start, not along it
        source[is_sibling] = previous[source[is_sibling]]
    parent = np.where(source < len(partner), source // 2, -1)
    carries_on = partner[start] == source

    widest_branch = np.zeros(len(width) + 1)
    np.maximum.at(widest_branch, parent[~carries_on], width[~carries_on])
    vessel, outwards = np.zeros(len(width), int), np.argsort(distance[start], kind="stable")
    side = widest_branch[parent]
    is_same_vessel = carries_on & ((side == 0) | ((side < TWIG * width) & (width > LEAST_KEPT * width[parent])))
    for new, segment in enumerate(outwards):
        vessel[segment] = vessel[parent[segment]] if is_same_vessel[segment] else new

    # The length of a gap, or of a junction of several forks, goes to the segment that runs on through it.
    ends, length = points.ends().ravel(), points.length.copy()
    after, before = ends[start[carries_on]], ends[source[carries_on]]
    length[after] += abs(points.xy[after] - points.xy[before])

    order = outwards[np.argsort(vessel[outwards], kind="stable")]
    number = np.append(np.argsort(order), -1)
    places = np.arange(len(length))
    points = replace(points, length=length, segment=number[points.segment])[
        np.lexsort([np.where(is_reversed[points.segment], -places, places), number[points.segment]])
    ]
    return Graph(points, segments.kind[order], number[parent[order]], np.unique(vessel[order], return_inverse=True)[1])


def _walk(
    segments: Segments, partner: np.ndarray, branches: np.ndarray, disc: Disc | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each end's distance from its tree's root, and the end before it on the way.

    A tree that doesn't reach the disc is rooted at its nearest loose end or, with no disc, at its widest free end.
    """
    points, junction = segments.points, segments.junction.ravel()
    place, ends = points.xy[points.ends().ravel()], np.arange(len(partner))
    if disc:
        to_root = np.where(junction == ON_DISC, 1, _FAR * (1 + disc.distance(place) + 10 * (partner >= 0)))
    else:
        is_free = (junction < 0) & (partner < 0)
        to_root = _FAR * (2 - is_free + 1 / points.mean_widths(points.segment).repeat(2))
    links = np.concatenate([np.column_stack([ends, partner])[partner > ends], branches])
    edges = np.concatenate([ends.reshape(-1, 2), links, np.column_stack([ends, np.full_like(ends, len(ends))])])
    lengths = [np.bincount(points.segment, points.length), 1 + abs(place[links[:, 0]] - place[links[:, 1]]), to_root]
    graph = scipy.sparse.csr_matrix((np.concatenate(lengths), tuple(edges.T)), shape=(len(ends) + 1,) * 2)
    distance, previous = scipy.sparse.csgraph.dijkstra(
        graph, directed=False, indices=len(ends), return_predecessors=True
    )
    return distance[:-1], previous[:-1]
