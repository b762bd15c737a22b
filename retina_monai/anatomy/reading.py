"""From the network's maps to arteries, veins and landmarks, all at the working scale."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from retina_monai.anatomy.disc import NotFoundError, find_disc
from retina_monai.anatomy.division import Division, divide
from retina_monai.anatomy.fovea import find_fovea, side_from_macula
from retina_monai.anatomy.maps import ARTERY, CELL_PX, DISC, FOVEA, MACULA
from retina_monai.anatomy.outline import Outline
from retina_monai.core.field import FieldOfView
from retina_monai.core.lazy import scipy


@dataclass(frozen=True)
class Anatomy:
    division: Division
    disc: Outline | None
    fovea: np.ndarray | None  # (x, y)
    side: str | None  # told without the fovea
    reasons: list[str]  # why a landmark is None


def read_maps(logits: np.ndarray, vessels: np.ndarray, field: FieldOfView) -> Anatomy:
    """`vessels` is a boolean mask at the working scale, at which `field` is too."""
    odds = cv2.resize(logits[ARTERY], None, fx=CELL_PX, fy=CELL_PX)[: vessels.shape[0], : vessels.shape[1]]
    field = replace(field, outline=field.outline / CELL_PX, diameter=field.diameter / CELL_PX)
    inside = field.mask(logits.shape[1:])
    disc_map, narrow, wide = (scipy.special.expit(logits[index]) * inside for index in (DISC, FOVEA, MACULA))
    disc, fovea, side, reasons = None, None, None, []
    try:
        disc = find_disc(disc_map, field)
    except NotFoundError as reason:
        reasons.append(str(reason))
    try:
        fovea = CELL_PX * np.array(find_fovea(narrow, wide, disc, field))
    except NotFoundError as reason:
        reasons.append(str(reason))
        side = side_from_macula(wide, disc) if disc else None
    return Anatomy(divide(vessels, odds), disc and replace(disc, points=CELL_PX * disc.points), fovea, side, reasons)
