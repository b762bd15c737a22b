"""The fovea, and the side of the disc on which it lies. Points are in the maps' own cells, as `field` must be."""

import cv2
import numpy as np

from retina_monai.anatomy.disc import NotFoundError
from retina_monai.anatomy.maps import FOVEA_SIGMA, bell, distance_from
from retina_monai.anatomy.outline import Outline, depth_in_field
from retina_monai.core.case import Point
from retina_monai.core.field import FieldOfView

DISC_TO_FOVEA, SPREAD, HEIGHT_SPREAD = 2.6, 0.8, 1.2  # in disc diameters
WIDE_POWER, NARROW_FLOOR = 8, 0.01  # where disease hides the fovea itself, the wide bell's top decides
LEAST_WIDE = 0.5
PLAIN_NARROW = 0.4  # a fovea as plain as this needs no disc to bear it out; any bare patch reaches less
FAINT_NARROW, PLAIN_WIDE = 0.05, 0.85  # a fainter one needs either, and must lie on the disc's temporal side
LEAST_DEPTH = 0.03  # inside the rim, as a share of the field
LEAST_SIDE_LEAD, LEAST_SIDE_RATIO = 0.3, 2.5


def find_fovea(narrow: np.ndarray, wide: np.ndarray, disc: Outline | None, field: FieldOfView) -> Point:
    """Where both bells, and the usual place beside the disc, agree best."""
    sigma = FOVEA_SIGMA * field.diameter
    narrow, wide = (cv2.GaussianBlur(plane, None, sigma / 3) for plane in (narrow, wide))
    score = (narrow + NARROW_FLOOR) * cv2.pow(wide, WIDE_POWER)
    if disc:
        distance = distance_from(tuple(disc.centre), score.shape) / disc.diameter
        height = abs(np.arange(len(score))[:, None] - disc.centre[1]) / disc.diameter
        score *= bell(abs(distance - DISC_TO_FOVEA), SPREAD) * bell(height, HEIGHT_SPREAD)
    _, best, _, (column, row) = cv2.minMaxLoc(score)
    if wide[row, column] < LEAST_WIDE or not best:
        raise NotFoundError("the fovea is out of view, or can't be made out")
    if narrow[row, column] < PLAIN_NARROW:
        is_temporal = disc and side_from_macula(wide, disc) == ("L" if column > disc.centre[0] else "R")
        if not is_temporal or (narrow[row, column] < FAINT_NARROW and wide[row, column] < PLAIN_WIDE):
            raise NotFoundError("the fovea is out of view, or too indistinct to place")
    moments = cv2.moments(score / best * (distance_from((column + 0.5, row + 0.5), score.shape) < 3 * sigma))
    point = moments["m10"] / moments["m00"] + 0.5, moments["m01"] / moments["m00"] + 0.5
    if depth_in_field(np.array(point), field) < LEAST_DEPTH:
        raise NotFoundError("the fovea lies at the rim or beyond it")
    return point


def side_from_macula(wide: np.ndarray, disc: Outline) -> str | None:
    """`L` or `R` if the wide bell clearly rises on one side of the disc, as it does towards a fovea out of view."""
    x, y = disc.centre
    rows = wide[max(0, int(y - disc.diameter)) : int(y + disc.diameter)]
    left, right = (float(half.max(initial=0)) for half in np.split(rows, [max(0, int(x))], axis=1))
    if abs(left - right) < LEAST_SIDE_LEAD or max(left, right) < LEAST_SIDE_RATIO * min(left, right):
        return None
    return "R" if left > right else "L"
