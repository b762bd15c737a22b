"""The optic disc, from the network's map or from a mask."""

import cv2
import numpy as np
from skimage.measure import find_contours

from retina_monai.anatomy.outline import Outline, fit_outline
from retina_monai.core.field import FieldOfView

DIAMETERS = (0.04, 0.45)  # of the field's
LEAST_SEEN = 0.4  # of the outline
LEAST_CERTAINTY = 0.65  # the mean probability inside
MOST_RIVALRY = 0.5  # the next candidate's size beside the first's


class NotFoundError(Exception):
    """A landmark is out of view or unsure; the message says which."""


def find_disc(probability: np.ndarray, field: FieldOfView) -> Outline:
    """One outline, in the map's own cells, as `field` must be."""
    count, parts = cv2.connectedComponents((probability > 0.5).view(np.uint8))
    if count == 1:
        raise NotFoundError("no optic disc was found")
    masses = np.bincount(parts[parts > 0], probability[parts > 0])
    rival, first = np.argsort(masses)[-2:]
    if masses[rival] > MOST_RIVALRY * masses[first]:
        raise NotFoundError("more than one place looks like the optic disc")
    inside = parts == first
    if probability[inside].mean() < LEAST_CERTAINTY:
        raise NotFoundError("the optic disc is too indistinct to outline")
    disc = _trace(probability * cv2.dilate(inside.view(np.uint8), None), field)
    if not DIAMETERS[0] < disc.diameter / field.diameter < DIAMETERS[1]:
        raise NotFoundError("what looks most like the optic disc is not of its size")
    return disc


def outline_of(mask: np.ndarray, field: FieldOfView) -> Outline:
    """Of a mask's largest part."""
    if not mask.any():
        raise NotFoundError("no optic disc was found")
    return _trace(mask.view(np.uint8), field)


def _trace(plane: np.ndarray, field: FieldOfView) -> Outline:
    left, top, width, height = cv2.boundingRect((plane > 0).view(np.uint8))
    contours = find_contours(np.pad(plane[top : top + height, left : left + width], 1), 0.5)
    edge = max(contours, key=lambda contour: cv2.contourArea(contour.astype(np.float32)))
    outline = fit_outline(edge[:, ::-1] + (left - 0.5, top - 0.5), field)
    if outline is None or outline.seen < LEAST_SEEN:
        raise NotFoundError("too little of the optic disc is in view")
    return outline
