"""A mask redrawn at the one scale on which everything is defined. Lengths in this package are in its pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

FIELD = 1000  # the field's diameter on the grid
BLUR = 1.4
LEAST_COVERAGE = 0.05  # far under a half, so that vessels thinner than a grid pixel stay whole
GAP_DEPTH = 0.5  # of the coverage on both sides
PINHOLE_AREA = 30
MARGIN = 12  # of background, so that no neighbour of a vessel's pixel falls off the grid


@dataclass(frozen=True)
class Grid:
    scale: float  # grid pixels to one pixel of the file
    origin: complex  # where the centre of its first pixel is, from the image's top left corner
    coverage: np.ndarray  # how much of each pixel is vessel, 0 to 255: it keeps widths finer than a pixel
    solid: np.ndarray  # 0 or 1: the vessels with smooth edges and no pinholes, which give the tree its shape
    radius: np.ndarray  # the distance to the edge of `solid`


def to_grid(vessels: np.ndarray, scale: float, corner: complex) -> Grid:
    """Resample by area a mask of 0 and 1, which was cut from its image at `corner`."""
    # The padding keeps the last rows, which the resize would otherwise round away.
    padding = int(np.ceil(1 / scale))
    origin = corner * scale + (0.5 - MARGIN - padding * scale) * (1 + 1j)
    coverage = _pad(vessels, padding)
    coverage *= 255
    coverage = _pad(cv2.resize(coverage, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), MARGIN)

    # The steps of a coarse file's pixels must not pass for branches.
    blur = max(BLUR, scale / 2)
    solid = _fill_pinholes(_threshold(cv2.GaussianBlur(coverage, (0, 0), blur)))
    radius = cv2.distanceTransform(solid, cv2.DIST_L2, cv2.DIST_MASK_5)
    coverage[radius > 1 + 2.5 * blur] = 255  # a width runs from edge to edge, over any pinhole
    return Grid(scale, origin, coverage, solid, radius)


def _pad(image: np.ndarray, width: int) -> np.ndarray:
    return cv2.copyMakeBorder(image, width, width, width, width, cv2.BORDER_CONSTANT, value=0)


def _threshold(blurred: np.ndarray) -> np.ndarray:
    """So low a threshold would fuse vessels that run side by side, so the valley between them is kept open."""
    banks = cv2.morphologyEx(blurred, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7)))
    return (blurred > round(255 * LEAST_COVERAGE)) & (blurred >= cv2.convertScaleAbs(banks, alpha=GAP_DEPTH))


def _fill_pinholes(solid: np.ndarray) -> np.ndarray:
    """Each pinhole would split a centreline in two, and add two junctions."""
    _, gaps = cv2.connectedComponents((~solid).view(np.uint8), connectivity=4)
    enclosed = np.flatnonzero(gaps > 1)  # 0 is the vessels, and 1 the background that starts in the corner
    gap = gaps.ravel()[enclosed]
    solid.ravel()[enclosed[np.bincount(gap)[gap] <= PINHOLE_AREA]] = True
    return solid.view(np.uint8)
