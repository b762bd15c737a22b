"""Where segments of the vessel tree meet, and how likely two that meet are to be of one kind."""

from dataclasses import dataclass

import numpy as np

from retina_monai.core.lazy import scipy
from retina_monai.measure.tree import Tree, group_junctions

# In pixels of the working scale.
ARM_LENGTH = 14  # over which an arm's direction is taken
CROSSING_REACH = 1.75  # in radii: thinning draws a crossing as two forks, no further apart than this
WIDEST_GAP = 18

# Log-odds that two arms are of one kind, near those counted in HRF's labels. Where they vary, it is with straightness.
GAP_ODDS, THROUGH_ODDS, ACROSS_ODDS, TANGLE_THROUGH_ODDS = 2.0, 4.0, -1.5, 0.8
INNER_ODDS = 0.5
FORK_ODDS = (-0.9, -0.5, 0.5, 1), (0, 1.4, 1.9, 3.2)


@dataclass(frozen=True)
class Arms:
    """The ends of segments. Points and directions are complex numbers."""

    segment: np.ndarray
    junction: np.ndarray  # shared by the arms that meet; a tip has one of its own
    count: np.ndarray  # of the arms at that junction
    root: np.ndarray
    shoulder: np.ndarray  # just clear of the junction
    heading: np.ndarray  # away from the junction
    radius: np.ndarray
    inner: np.ndarray  # (2, pairs): a segment within a junction, and one that leaves that junction


def find_arms(tree: Tree) -> Arms:
    junctions, is_inner = group_junctions(tree, CROSSING_REACH)
    junction = junctions[~is_inner].ravel()
    segment = np.flatnonzero(~is_inner).repeat(2)
    first, last = tree.ends[~is_inner].ravel(), tree.ends[~is_inner, ::-1].ravel()
    points, span, clear = tree.xy @ [1, 1j], abs(last - first), 1.5 * tree.radius[first]

    def along(steps: np.ndarray) -> np.ndarray:
        return first + np.sign(last - first) * steps.astype(int)

    near, far = along(np.minimum(clear, span / 3)), along(np.minimum(clear + ARM_LENGTH, span))
    heading = np.exp(1j * np.angle(points[far] - points[near]))
    radius = tree.radius[(near + far) // 2]
    count = np.bincount(junction)[junction]
    within, leaving = np.nonzero((junctions[is_inner, :1] == junction) & (count <= 4))
    inner = np.stack([np.flatnonzero(is_inner)[within], segment[leaving]])
    return Arms(segment, junction, count, points[first], points[near], heading, radius, inner)


def meeting_pairs(arms: Arms) -> np.ndarray:
    """Every two arms of one junction, as an array of shape (2, pairs)."""
    return np.array(np.nonzero(np.triu(arms.junction[:, None] == arms.junction, 1)))


def straightness(arms: Arms, pairs: np.ndarray) -> np.ndarray:
    """1 where one arm continues the other, and -1 where they leave side by side."""
    return -(arms.heading[pairs[0]] * arms.heading[pairs[1]].conj()).real


def bonds(arms: Arms) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of segments, and the log-odds that the two are of one kind."""
    meeting, facing = meeting_pairs(arms), _facing_tips(arms)
    odds = _junction_odds(arms, meeting), np.full(facing.shape[1], GAP_ODDS), np.full(arms.inner.shape[1], INNER_ODDS)
    return np.hstack([arms.segment[meeting], arms.segment[facing], arms.inner]), np.concatenate(odds)


def _junction_odds(arms: Arms, pairs: np.ndarray) -> np.ndarray:
    """A fork's arms share a kind. At a crossing, each arm goes on in its straightest partner, and the rest differ."""
    straight, count = straightness(arms, pairs), arms.count[pairs[0]]
    best = np.full(len(arms.segment), -np.inf)
    for side in pairs:
        np.maximum.at(best, side, straight)
    is_through = (straight == best[pairs]).all(axis=0) & (straight > 0.6)
    is_crossing = (count == 4) & (np.bincount(arms.junction[pairs[0]], is_through)[arms.junction[pairs[0]]] == 2)
    return np.select(
        [count <= 3, is_crossing & is_through, is_crossing, is_through],
        [np.interp(straight, *FORK_ODDS), THROUGH_ODDS, ACROSS_ODDS, TANGLE_THROUGH_ODDS],
    )


def _facing_tips(arms: Arms) -> np.ndarray:
    """Pairs of tips that point at each other across a gap in the mask."""
    tips = np.flatnonzero(arms.count == 1)
    places = np.column_stack([arms.root[tips].real, arms.root[tips].imag])
    pairs = tips[scipy.spatial.KDTree(places).query_pairs(WIDEST_GAP, output_type="ndarray").T]
    across = np.exp(1j * np.angle(arms.root[pairs[1]] - arms.root[pairs[0]]))
    aims = (arms.heading[pairs] * across.conj()).real * [[-1], [1]]
    return pairs[:, (aims > 0.75).all(axis=0)]
