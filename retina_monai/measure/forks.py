"""The angle between a fork's two branches, and how their widths compare with the trunk's."""

from dataclasses import dataclass

import numpy as np

from retina_monai.measure.graph import Graph

# A branch's direction is that between these two of its points, or as near as it has them. Thinning bends the first.
HEADING = (3, 18)
MOST_BRANCH = 1.2  # of the trunk's width: a wider one is the trunk itself, in a tree that was directed wrongly
LEAST_POINTS = 4  # clear of junctions, in the trunk and in each branch


@dataclass(frozen=True)
class Forks:
    xy: np.ndarray
    segment: np.ndarray  # the trunk
    weight: np.ndarray  # the thinner branch's width: one photograph shows a twig, and the next doesn't
    angle: np.ndarray  # in degrees
    coefficient: np.ndarray


def find_forks(graph: Graph) -> Forks:
    """The segments that have exactly two branches. The coefficient is `(w1² + w2²) / w0²`."""
    points = graph.points[graph.points.clear]
    first, last = points.ends().T
    is_long = last - first + 1 >= LEAST_POINTS
    children = np.bincount(graph.parent + 1, minlength=len(first) + 1)[graph.parent + 1]
    paired = np.flatnonzero((graph.parent >= 0) & (children == 2))
    branches = paired[np.argsort(graph.parent[paired], kind="stable")].reshape(-1, 2)
    branches = branches[is_long[branches].all(axis=1) & is_long[graph.parent[branches[:, 0]]]]
    width = points.mean_widths(points.segment)
    branches = branches[width[branches].max(axis=1) < MOST_BRANCH * width[graph.parent[branches[:, 0]]]]
    trunk = graph.parent[branches[:, 0]]

    near = first + np.minimum(HEADING[0], (last - first) // 4)
    heading = (points.xy[np.minimum(first + HEADING[1], last)] - points.xy[near])[branches]
    return Forks(
        xy=graph.points.xy[graph.points.ends()[trunk, 1]],
        segment=trunk,
        weight=width[branches].min(axis=1),
        angle=abs(np.angle(heading[:, 0] * heading[:, 1].conj(), deg=True)),
        coefficient=(width[branches] ** 2).sum(axis=1) / width[trunk] ** 2,
    )
