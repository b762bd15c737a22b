"""The optic disc, from the network's map or from a mask."""

import cv2
import numpy as np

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
    left, top, width, height = cv2.boundingRect(plane if plane.dtype == np.uint8 else np.uint8(plane > 0))
    edge = _edge(np.pad(plane[top : top + height, left : left + width].astype(np.float32), 1))
    outline = fit_outline(edge + np.array([left, top]) - 0.5, field)
    if outline is None or outline.seen < LEAST_SEEN:
        raise NotFoundError("too little of the optic disc is in view")
    return outline


def _edge(plane: np.ndarray) -> np.ndarray:
    """The (x, y) points between neighbouring pixels at which the largest part's outer edge passes one half."""
    contours, _ = cv2.findContours((plane > 0.5).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    inside = cv2.drawContours(np.zeros(plane.shape, np.uint8), [max(contours, key=cv2.contourArea)], 0, 1, cv2.FILLED)
    points = []
    for axis, step in enumerate(np.eye(2, dtype=int)):
        places = np.argwhere(np.diff(inside, axis=axis))
        here, there = plane[tuple(places.T)], plane[tuple((places + step).T)]
        points.append(places + ((here - 0.5) / (here - there))[:, None] * step)
    return np.concatenate(points)[:, ::-1]
