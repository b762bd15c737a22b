"""The anatomy network's outputs.

A map has one cell for each 2x2 pixels of the working scale. Lengths here are shares of the field's diameter.
"""

import cv2
import numpy as np

from retina_monai.core.case import Point

# Artery rather than vein, which means something on vessels only; the disc; a narrow and a wide bell on the fovea.
ARTERY, DISC, FOVEA, MACULA = range(4)
MAP_COUNT = 4
CELL_PX = 2

FOVEA_SIGMA, MACULA_SIGMA = 0.022, 0.14


def to_cells(plane: np.ndarray) -> np.ndarray:
    """The mean of each cell of a working-scale plane."""
    height, width = plane.shape
    whole = cv2.copyMakeBorder(plane, 0, -height % CELL_PX, 0, -width % CELL_PX, cv2.BORDER_REPLICATE)
    return cv2.resize(whole, None, fx=1 / CELL_PX, fy=1 / CELL_PX, interpolation=cv2.INTER_AREA)


def distance_from(point: Point, shape: tuple[int, ...]) -> np.ndarray:
    """To the centre of each cell."""
    rows, columns = (np.arange(side, dtype=np.float32) + 0.5 for side in shape)
    return np.hypot(columns - np.float32(point[0]), rows[:, None] - np.float32(point[1]))


def bell(distance: np.ndarray, sigma: float) -> np.ndarray:
    return np.exp(-0.5 * np.minimum(distance / sigma, 6) ** 2)
