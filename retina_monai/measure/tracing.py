"""From a mask to centrelines and widths, or the reason why it has none."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_monai.imaging.thinning import thin
from retina_monai.measure.centrelines import Centrelines, smooth_centrelines
from retina_monai.measure.grid import FIELD, Grid, to_grid
from retina_monai.measure.tree import Tree, trace
from retina_monai.measure.width import local_widths

# Beyond these a mask is no picture of vessels. Each is well clear of what labelled photographs reach.
MOST_WIDTH = FIELD / 8
MOST_LENGTH = 50 * FIELD
LEAST_TRACED_SHARE = 0.7  # of the mask's area, as length times width
LEAST_FIELD_PX = 128
MOST_EXTENT = 2  # field diameters
LEAST_FIELD_SHARE = 0.05  # of the diameter, for a crop

MESH = "Too much of the mask is fine mesh or patches."


class UnmeasurableError(Exception):
    """Something can't be measured; the message says why."""


@dataclass(frozen=True)
class Tracing:
    grid: Grid
    tree: Tree
    lines: Centrelines
    widths: np.ndarray  # at each point of `lines`
    is_mesh: bool  # one piece, in which a vessel can't be told from the next


def trace_mask(mask: np.ndarray, diameter_px: float) -> Tracing:
    """Trace a boolean mask whose field is `diameter_px` across, or raise `UnmeasurableError`."""
    grid = _checked_grid(mask, diameter_px)
    skeleton = thin(grid.solid)
    if np.count_nonzero(skeleton) > MOST_LENGTH:
        raise UnmeasurableError("The mask looks like noise: it holds more lines than a retina has.")
    tree = trace(skeleton, grid.radius)
    if tree is None:
        raise UnmeasurableError("No vessel is long and wide enough to trace.")
    lines = smooth_centrelines(tree, grid.scale)
    widths = local_widths(grid, lines)
    is_mesh = np.nansum(widths * lines.length) < LEAST_TRACED_SHARE * cv2.sumElems(grid.coverage)[0] / 255
    if is_mesh and not _is_one_piece(grid):
        raise UnmeasurableError("Too much of the mask is specks or patches rather than vessels.")
    return Tracing(grid, tree, lines, widths, is_mesh)


def _checked_grid(mask: np.ndarray, diameter_px: float) -> Grid:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not width:
        raise UnmeasurableError("The mask has no vessels.")
    if diameter_px < LEAST_FIELD_PX:
        raise UnmeasurableError(f"A field under {LEAST_FIELD_PX} pixels across is too coarse to trace vessels in.")
    if max(width, height) > MOST_EXTENT * diameter_px:
        raise UnmeasurableError("The vessels reach far beyond the field's diameter.")
    if max(mask.shape) < diameter_px * LEAST_FIELD_SHARE:
        raise UnmeasurableError("The mask is too small a part of the field to trace vessels in.")
    vessels = mask[top : top + height, left : left + width].view(np.uint8)
    grid = to_grid(vessels, FIELD / diameter_px, complex(left, top))
    if 2 * grid.radius.max() > MOST_WIDTH:
        raise UnmeasurableError("The mask holds a patch far wider than any vessel.")
    return grid


def _is_one_piece(grid: Grid) -> bool:
    _, pieces = cv2.connectedComponents(grid.coverage)
    areas = np.bincount(pieces[pieces > 0])
    return areas.max() >= LEAST_TRACED_SHARE * areas.sum()
