"""A skeleton as segments that run between junctions and tips."""

from dataclasses import dataclass

import numpy as np

from retina_monai.core.lazy import scipy

LEAST_BRANCH = 10  # how far a branch must reach beyond its parent's edge
PRUNING_ROUNDS = 3  # removing a forked spur's prongs leaves its stem
JUNCTION_REACH = 1.5  # in radii of the vessel there


@dataclass(frozen=True)
class Tree:
    """The pixels of all segments, in order, one segment after another. Each holds a copy of its junctions."""

    node: np.ndarray  # which pixel of the skeleton this is
    xy: np.ndarray
    radius: np.ndarray
    segment: np.ndarray
    along: np.ndarray  # distance from the segment's start
    ends: np.ndarray  # (segments, 2): where each segment's first and last pixel are in the arrays above
    degree: np.ndarray  # (segments, 2): how many segments meet there; 1 at a tip

    @property
    def length(self) -> np.ndarray:
        return self.along[self.ends[:, 1]]


def trace(skeleton: np.ndarray, radius: np.ndarray, pruning_rounds: int = PRUNING_ROUNDS) -> Tree | None:
    """Split a skeleton into segments, without the spurs and specks of a rough mask. None if nothing else is there."""
    pixels = np.flatnonzero(skeleton)
    xy = np.column_stack(np.divmod(pixels, skeleton.shape[1])[::-1]).astype(float)
    links = _links(skeleton, pixels)
    for rounds_left in range(pruning_rounds, -1, -1):
        if not len(links):
            return None
        tree, link_segment = _split(links, xy, radius.ravel()[pixels])
        spurs = _spurs(tree)
        if not (rounds_left and spurs.any()):
            break
        links = links[~spurs[link_segment]]
    return tree


def group_junctions(tree: Tree, reach: float = JUNCTION_REACH) -> tuple[np.ndarray, np.ndarray]:
    """The junction at both ends of each segment, and which segments lie within one.

    Thinning draws a crossing as two forks, so forks within `reach` radii of each other are one junction.
    """
    nodes = tree.node[tree.ends]
    inside = (tree.degree > 2).all(axis=1) & (tree.length < reach * tree.radius[tree.ends].sum(axis=1))
    return _components(nodes[inside], nodes.max() + 1)[nodes], inside


def count_junctions(tree: Tree) -> int:
    """Branchings and crossings."""
    junction, inside = group_junctions(tree)
    arms = np.bincount(junction[(tree.degree > 2) & ~inside[:, None]])
    return int(np.count_nonzero(arms > 2))


def _links(skeleton: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Pairs of touching pixels, less the diagonals that cut a corner, which would make a bend look like a fork."""
    flat, row = skeleton.ravel(), skeleton.shape[1]
    west, east, south = flat[pixels - 1], flat[pixels + 1], flat[pixels + row]
    linked = {
        1: east,
        row: south,
        row + 1: flat[pixels + row + 1] & ~east & ~south,
        row - 1: flat[pixels + row - 1] & ~west & ~south,
    }
    pairs = [pixels[present, None] + [0, step] for step, present in linked.items()]
    return np.searchsorted(pixels, np.concatenate(pairs))


def _split(links: np.ndarray, xy: np.ndarray, radius: np.ndarray) -> tuple[Tree, np.ndarray]:
    """The tree, and the segment of each link."""
    degree = np.bincount(links.ravel(), minlength=len(xy))
    is_end = degree != 2
    piece = _components(links, len(xy))
    is_ring = np.bincount(piece, is_end) == 0
    is_end[_one_of_each(piece, np.arange(len(xy)))[is_ring]] = True

    # With a copy of each end for every link that meets it, the graph falls apart into plain paths.
    inner, at_end = np.flatnonzero(~is_end), is_end[links]
    node = np.concatenate([inner, links[at_end]])
    copies = np.arange(len(inner), len(node))
    paths = (np.cumsum(~is_end) - 1)[links]
    paths[at_end] = copies

    segment = _components(paths, len(node))
    steps = np.hypot(*(xy[links[:, 0]] - xy[links[:, 1]]).T)
    graph = scipy.sparse.csr_matrix((steps, tuple(paths.T)), shape=(len(node), len(node)))
    along = scipy.sparse.csgraph.dijkstra(
        graph, directed=False, indices=_one_of_each(segment[copies], copies), min_only=True
    )
    order = np.argsort(segment * (along.max() + 1) + along)
    node, sizes = node[order], np.bincount(segment)
    ends = np.column_stack([sizes.cumsum() - sizes, sizes.cumsum() - 1])
    tree = Tree(node, xy[node], radius[node], segment[order], along[order], ends, degree[node[ends]])
    return tree, segment[paths[:, 0]]


def _spurs(tree: Tree) -> np.ndarray:
    # From end to end, because a count of pixel steps is up to 8% longer in some directions than in others.
    span = np.hypot(*(tree.xy[tree.ends[:, 0]] - tree.xy[tree.ends[:, 1]]).T)
    reach = np.maximum(span, tree.length / 2)
    thickest = np.maximum.reduceat(tree.radius, tree.ends[:, 0])
    return (tree.degree < 3).any(axis=1) & (reach < LEAST_BRANCH + thickest)


def _components(links: np.ndarray, size: int) -> np.ndarray:
    graph = scipy.sparse.csr_matrix((np.ones(len(links)), tuple(links.T)), shape=(size, size))
    return scipy.sparse.csgraph.connected_components(graph, directed=False)[1]


def _one_of_each(groups: np.ndarray, members: np.ndarray) -> np.ndarray:
    chosen = np.empty(groups.max() + 1, int)
    chosen[groups] = members
    return chosen
