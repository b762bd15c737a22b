"""From a mask to a row of measurements, or the reason why there is none."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_monai.errors import InputError
from retina_monai.measure.centrelines import smooth_centrelines, tortuosity
from retina_monai.measure.columns import COLUMNS
from retina_monai.measure.fractal import fractal_dimension
from retina_monai.measure.grid import FIELD, Grid, to_grid
from retina_monai.measure.scale import check_scale, enclosing_diameter
from retina_monai.measure.thinning import thin
from retina_monai.measure.tree import count_junctions, trace
from retina_monai.measure.width import large_vessel_width, local_widths

# Beyond these a mask is no picture of vessels. Each is well clear of what labelled photographs reach.
MOST_DENSITY = 0.4
MOST_WIDTH = FIELD / 8
MOST_LENGTH = 50 * FIELD
LEAST_TRACED_SHARE = 0.7  # of the mask's area, as length times width
LEAST_FIELD_PX = 128
MOST_EXTENT = 2  # field diameters
LEAST_FIELD_SHARE = 0.05  # of the diameter, for a crop

_WHY_EMPTY = {
    "large_vessel_width": "There is too little vessel to pick out the large ones.",
    "tortuosity": "No open segment is long enough for tortuosity.",
    "fractal_dimension": "The vessels span too little of the field for a fractal dimension.",
}


@dataclass(frozen=True)
class Measurements:
    """A value or None for each of `COLUMNS`, in that order, and why any is None."""

    values: dict[str, float | None]
    note: str


class _UnmeasurableError(Exception):
    """The mask holds no vessels that can be traced; the message says why."""


def measure_vessels(
    mask: np.ndarray,
    *,
    fov: np.ndarray | None = None,
    fov_diameter_px: float | None = None,
    um_per_px: float | None = None,
) -> Measurements:
    """Measure the vessels of a binary mask.

    Args:
        mask: True on vessels, at the file's own resolution.
        fov: True on the visible retina. Density needs it, and vessels outside it are ignored.
        fov_diameter_px: The diameter of the field's full circle; by default, that of `fov`. Without either, the
            frame's longer side sets the scale, and the columns relative to the field are None.
        um_per_px: The true scale on the retina, for the columns in micrometres.

    Raises:
        InputError: If the arrays aren't binary images of one shape, or a scale is impossible.
    """
    mask = _binary(mask, "mask")
    if fov is not None:
        fov = _binary(fov, "field of view")
        if fov.shape != mask.shape:
            raise InputError(f"The mask has shape {mask.shape}, but its field of view has shape {fov.shape}.")
        if not fov.any():
            return Measurements(dict.fromkeys(COLUMNS), "The field of view is empty.")
        mask = mask & fov
        if fov_diameter_px is None:
            fov_diameter_px = enclosing_diameter(fov)
    if fov_diameter_px is not None and not 0 < fov_diameter_px < np.inf:
        raise InputError(f"The field's diameter must be a positive number of pixels, not {fov_diameter_px:g}.")
    if um_per_px is not None:
        check_scale(um_per_px, fov_diameter_px)

    density = np.count_nonzero(mask) / (mask.size if fov is None else np.count_nonzero(fov))
    if density > MOST_DENSITY:
        return Measurements(dict.fromkeys(COLUMNS), "Too much is marked as vessel: the mask may be inverted.")

    diameter_px = fov_diameter_px or max(mask.shape)
    try:
        found, notes = _measure_tree(_checked_grid(mask, diameter_px))
    except _UnmeasurableError as error:
        found, notes = {}, [str(error)]

    if fov is not None:
        found["vessel_density"] = density
    elif fov_diameter_px is not None:
        notes.append("Density needs the field of view.")
    else:
        notes.append("Density and sizes relative to the field need the field of view; the frame set the scale.")

    units = {"px": 1, "fov": fov_diameter_px and 1 / fov_diameter_px, "um": um_per_px}
    for name in ("length", "mean_width", "large_vessel_width"):
        if (size := found.get(name)) is not None:
            found |= {f"{name}_{unit}": size * diameter_px / FIELD * factor for unit, factor in units.items() if factor}
    return Measurements({name: _plain(found.get(name)) for name in COLUMNS}, " ".join(notes))


def _checked_grid(mask: np.ndarray, diameter_px: float) -> Grid:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not width:
        raise _UnmeasurableError("The mask has no vessels.")
    if diameter_px < LEAST_FIELD_PX:
        raise _UnmeasurableError(f"A field under {LEAST_FIELD_PX} pixels across is too coarse to trace vessels in.")
    if max(width, height) > MOST_EXTENT * diameter_px:
        raise _UnmeasurableError("The vessels reach far beyond the field's diameter.")
    if max(mask.shape) < diameter_px * LEAST_FIELD_SHARE:
        raise _UnmeasurableError("The mask is too small a part of the field to trace vessels in.")
    grid = to_grid(mask[top : top + height, left : left + width].view(np.uint8), FIELD / diameter_px)
    if 2 * grid.radius.max() > MOST_WIDTH:
        raise _UnmeasurableError("The mask holds a patch far wider than any vessel.")
    return grid


def _measure_tree(grid: Grid) -> tuple[dict[str, float | None], list[str]]:
    """Every measurement but density, with lengths in grid pixels, and why any is missing."""
    skeleton = thin(grid.solid)
    if np.count_nonzero(skeleton) > MOST_LENGTH:
        raise _UnmeasurableError("The mask looks like noise: it holds more lines than a retina has.")
    tree = trace(skeleton, grid.radius)
    if tree is None:
        raise _UnmeasurableError("No vessel is long and wide enough to trace.")

    lines = smooth_centrelines(tree, grid.scale)
    widths = local_widths(grid, lines)
    known = np.isfinite(widths)
    widths, lengths = widths[known], lines.length[known]
    area = (widths * lengths).sum()
    if area < LEAST_TRACED_SHARE * cv2.sumElems(grid.coverage)[0] / 255:
        if not _is_one_piece(grid):
            raise _UnmeasurableError("Too much of the mask is specks or patches rather than vessels.")
        # Box counting alone doesn't need one vessel told from the next.
        return {"fractal_dimension": fractal_dimension(tree.xy)}, ["Too much of the mask is fine mesh or patches."]
    found = {
        "length": lines.length.sum(),
        "mean_width": area / lengths.sum(),
        "large_vessel_width": large_vessel_width(widths, lengths),
        "tortuosity": tortuosity(lines),
        "fractal_dimension": fractal_dimension(tree.xy),
        "junctions": count_junctions(tree),
    }
    return found, [why for name, why in _WHY_EMPTY.items() if found[name] is None]


def _is_one_piece(grid: Grid) -> bool:
    _, pieces = cv2.connectedComponents(grid.coverage)
    areas = np.bincount(pieces[pieces > 0])
    return areas.max() >= LEAST_TRACED_SHARE * areas.sum()


def _binary(image: np.ndarray, name: str) -> np.ndarray:
    image = np.asarray(image)
    if image.ndim != 2 or not image.size:
        raise InputError(f"The {name} must be an image of rows and columns, not an array of shape {image.shape}.")
    binary = np.ascontiguousarray(image, dtype=bool)
    if image.dtype != bool and (image[binary] != image.max()).any():
        raise InputError(f"The {name} must hold only 0 and one higher value: threshold it first.")
    return binary


def _plain(value: float | None) -> float | None:
    """Python's own numbers, which CSV and JSON writers print as numbers."""
    return value.item() if isinstance(value, np.generic) else value
