"""Box-counting dimension."""

import numpy as np

from retina_monai.measure.grid import FIELD

BOX_SIZES = FIELD / np.geomspace(64, 8, 7)
GRID_ANGLES = 6
LEAST_BOXES = 4.5  # of the largest size: fewer give a slope that says more about the ends than the shape


def fractal_dimension(xy: np.ndarray) -> float | None:
    """The slope of log(boxes that hold a point) on log(1 / box size), averaged over directions."""
    points, counts = xy @ [1, 1j], []
    for angle in np.linspace(0, np.pi / 2, GRID_ANGLES, endpoint=False):
        turned = points * np.exp(1j * angle)
        x, y = turned.real - turned.real.min(), turned.imag - turned.imag.min()
        counts.append([_count_boxes(x / size, y / size) for size in BOX_SIZES])
    boxes = np.mean(counts, axis=0)
    if boxes[-1] < LEAST_BOXES:
        return None
    return -np.polyfit(np.log(BOX_SIZES), np.log(boxes), 1)[0]


def _count_boxes(x: np.ndarray, y: np.ndarray) -> int:
    columns, rows = x.astype(int), y.astype(int)
    return int(np.count_nonzero(np.bincount(rows * (columns.max() + 1) + columns)))
