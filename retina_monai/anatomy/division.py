"""Dividing a vessel mask into arteries and veins, along its tree."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_monai.anatomy.junctions import Arms, bonds, find_arms, meeting_pairs, straightness
from retina_monai.imaging.geometry import resize
from retina_monai.imaging.thinning import thin
from retina_monai.measure.tree import Tree, trace

ARTERY_BIT, VEIN_BIT = 1, 2
WORKING_DIAMETER = 768  # lengths here and in `junctions` are pixels of a field this wide
MOST_SEGMENTS = 2500  # several times a retina's; more is noise, which has no tree to follow
SURE_ODDS = 4.0  # no pixel counts for more
EVIDENCE_LENGTH = 12  # a segment this long counts as one pixel does
ROUNDS = 12
PAIR_ODDS, PAIR_REACH, PAIR_SHARE = 0.7, 9, 0.25  # both kinds this plain and this close, along this much of a segment


@dataclass(frozen=True)
class Division:
    """Both planes are filled beyond the mask too, so that they also fit the same mask at another scale."""

    kinds: np.ndarray  # ARTERY_BIT, VEIN_BIT or, at a crossing, both
    odds: np.ndarray  # the log-odds of an artery


def divide(vessels: np.ndarray, odds: np.ndarray) -> Division:
    """Decide by segment, from each pixel's log-odds of an artery and from the segments that it meets."""
    solid = cv2.copyMakeBorder(vessels.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    radius = cv2.distanceTransform(solid, cv2.DIST_L2, 3)
    tree = trace(thin(solid), radius, pruning_rounds=0)  # a stub may be all that shows of a crossing vessel
    if tree is None or len(tree.ends) > MOST_SEGMENTS:
        return Division(_kinds(odds), odds)
    columns, rows = (tree.xy.T - 1).astype(int)
    arms = find_arms(tree)
    segment = _spread(tree.segment, rows, columns, odds.shape)
    is_pair = _is_pair(tree, vessels, odds)
    beliefs = _propagate(_evidence(tree, odds[rows, columns]), *bonds(arms))
    spread = np.where(is_pair.take(segment), odds, beliefs.astype(np.float32).take(segment))
    kinds = _kinds(spread)
    _draw_crossings(kinds, arms, beliefs[arms.segment] > 0)
    return Division(kinds, spread)


def apply_kinds(vessels: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Arteries and veins, which together are `vessels`."""
    arteries, veins = kinds != VEIN_BIT, kinds != ARTERY_BIT
    arteries &= vessels  # in place, as these can be large
    veins &= vessels
    return arteries, veins


def redivide(vessels: np.ndarray, arteries: np.ndarray, veins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fit an earlier division to a corrected vessel mask.

    What was divided keeps its kind. What was added takes the kind of the vessel that it continues or branches from,
    or else of the nearest. Where nothing was divided before, nothing is now.
    """
    added, known = vessels & ~arteries & ~veins, arteries ^ veins
    if not (added.any() and (arteries.any() or veins.any())):
        return arteries & vessels, veins & vessels
    left, top, width, height = cv2.boundingRect((vessels | known).view(np.uint8))
    box, scale = np.s_[top : top + height, left : left + width], min(1, WORKING_DIAMETER / max(width, height))
    shape = max(1, round(height * scale)), max(1, round(width * scale))
    solid, artery, vein = (resize(mask[box] * np.uint8(255), shape) for mask in (vessels, arteries, veins))
    before = (artery.astype(np.float32) - vein) / 255
    rows, columns = np.nonzero(before)
    nearest = _spread(np.sign(before[rows, columns]), rows, columns, shape) if len(rows) else before
    kinds = np.zeros(vessels.shape, np.uint8)
    found = divide(solid > 100, SURE_ODDS * before + 0.01 * nearest).kinds
    kinds[box] = cv2.resize(found, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    new_arteries, new_veins = apply_kinds(added, kinds)
    return arteries & vessels | new_arteries, veins & vessels | new_veins


def _kinds(odds: np.ndarray) -> np.ndarray:
    return VEIN_BIT - (odds > 0).view(np.uint8)


def _is_pair(tree: Tree, vessels: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """Which segments are an artery and a vein that the mask has run together: both are plain, side by side."""
    reach, (columns, rows) = np.ones((PAIR_REACH,) * 2, np.uint8), (tree.xy.T - 1).astype(int)
    artery, vein = (
        cv2.dilate((sure & vessels).view(np.uint8), reach) for sure in (odds > PAIR_ODDS, odds < -PAIR_ODDS)
    )
    return np.bincount(tree.segment, (artery & vein)[rows, columns]) > PAIR_SHARE * np.bincount(tree.segment)


def _evidence(tree: Tree, odds: np.ndarray) -> np.ndarray:
    """Neighbouring pixels err together, so a segment's evidence grows more slowly than its length."""
    mean = np.bincount(tree.segment, odds.clip(-SURE_ODDS, SURE_ODDS)) / np.bincount(tree.segment)
    return mean * np.sqrt(tree.length / EVIDENCE_LENGTH)


def _propagate(evidence: np.ndarray, pairs: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """Loopy belief propagation: each segment's log-odds, given all the others."""
    senders, receivers = np.hstack([pairs, pairs[::-1]])
    strength, messages, beliefs = np.tanh(np.tile(odds, 2) / 2), np.zeros(len(senders)), evidence
    for _ in range(ROUNDS):
        own = beliefs[senders] - np.roll(messages, len(odds))  # less what the receiver told the sender
        messages = messages / 2 + np.arctanh(strength * np.tanh(own / 2))
        beliefs = evidence + np.bincount(receivers, messages, len(evidence))
    return beliefs


def _spread(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Give every pixel the value of the nearest of these."""
    elsewhere = np.ones(shape, np.uint8)
    elsewhere[rows, columns] = 0
    _, nearest = cv2.distanceTransformWithLabels(elsewhere, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    by_label = np.zeros(len(values) + 1, values.dtype)
    by_label[nearest[rows, columns]] = values
    return by_label.take(nearest)


def _draw_crossings(kinds: np.ndarray, arms: Arms, is_artery: np.ndarray) -> None:
    """Where both an artery and a vein go through a junction, draw each whole, so that they overlap."""
    pairs = meeting_pairs(arms)
    pairs = pairs[:, (arms.count[pairs[0]] > 3) & np.equal(*is_artery[pairs])]
    pairs = pairs[:, np.argsort(straightness(arms, pairs))]
    straightest = {(arms.junction[pair[0]], is_artery[pair[0]]): pair for pair in pairs.T}
    drawn = np.zeros((2, *kinds.shape), np.uint8)
    for (junction, artery), pair in straightest.items():
        if (junction, not artery) in straightest:
            ends = [(int(point.real) - 1, int(point.imag) - 1) for point in arms.shoulder[pair]]
            width = max(1, round(2 * arms.radius[pair].min() - 2))
            cv2.line(drawn[int(artery)], *ends, ARTERY_BIT if artery else VEIN_BIT, width)
    both = drawn[0] | drawn[1]
    cv2.copyTo(both, both, kinds)
