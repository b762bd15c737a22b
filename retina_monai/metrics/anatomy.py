"""Figures of arteries, veins and landmarks, each as a numerator and a denominator that add up over images."""

import math

import numpy as np

from retina_monai.core.case import Point
from retina_monai.imaging.thinning import skeletonize

Fraction = tuple[float, float]

FURTHEST = 20  # per cent of the image's width, so that one wild or missing point does not swamp a mean


def dice_fraction(found: np.ndarray, truth: np.ndarray) -> Fraction:
    return 2 * _count(found & truth), _count(found) + _count(truth)


def kind_fractions(
    found: tuple[np.ndarray, np.ndarray], truth: tuple[np.ndarray, np.ndarray], unknown: np.ndarray
) -> tuple[Fraction, Fraction]:
    """Along the true centrelines: how many pixels of one kind have the right one, and how many have one kind.

    Args:
        found, truth: Arteries and veins.
        unknown: Crossings and vessels of unknown kind, which carry a centreline on but are not counted.
    """
    line = (skeletonize(truth[0] | unknown) | skeletonize(truth[1] | unknown)) & ~unknown
    is_artery, is_vein = found[0][line], found[1][line]
    classed = is_artery ^ is_vein
    right, count = _count(classed & (is_artery == truth[0][line])), _count(classed)
    return (right, count), (count, len(classed))


def point_error(found: Point | None, truth: Point, width: int) -> float:
    """In per cent of the image's width."""
    return FURTHEST if found is None else min(FURTHEST, 100 * math.dist(found, truth) / width)


def _count(mask: np.ndarray) -> int:
    return int(np.count_nonzero(mask))
