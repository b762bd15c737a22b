"""What a click or a drag does to the masks."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import cv2
import numpy as np

from retina_monai.anatomy.disc import NotFoundError, outline_of
from retina_monai.anatomy.outline import ANGLES, Outline
from retina_monai.core.case import Point
from retina_monai.core.field import FieldOfView
from retina_monai.core.prediction import ARTERIES, VEINS, VESSELS, Layers
from retina_monai.measure.courses import Course

OTHER_KIND = {ARTERIES: VEINS, VEINS: ARTERIES}
REACH = 0.05  # of the field: how far a vessel's pixels may lie from its course, as they do on the disc

Box = tuple[slice, slice]


def turned(layers: Layers, courses: list[Course], chosen: Collection[int], field: FieldOfView) -> Layers:
    """The arteries and veins, with the chosen segments, which are all of one kind, made the other."""
    kind = courses[min(chosen)].kind
    box, whole, own = _extent(layers[kind], courses, chosen, field)
    changed = {name: layers[name].copy() for name in OTHER_KIND}
    changed[kind][box] &= ~own
    changed[OTHER_KIND[kind]][box] |= whole
    return changed


def removed(layers: Layers, courses: list[Course], chosen: Collection[int], field: FieldOfView) -> Layers:
    """The masks that held the chosen segments, without them. A vessel that they cross stays whole."""
    kind = courses[min(chosen)].kind
    box, _, own = _extent(layers[kind], courses, chosen, field)
    changed = {name: layers[name].copy() for name in {kind, VESSELS}}
    changed[kind][box] &= ~own
    if kind in OTHER_KIND:
        changed[VESSELS][box] &= ~own | layers[OTHER_KIND[kind]][box]
    return changed


def moved_disc(mask: np.ndarray, centre: Point, diameter: float, field: FieldOfView) -> np.ndarray:
    """The disc in its own shape, or a circle where there was none."""
    try:
        outline = outline_of(field.restore_shape(mask), field.restored())
    except NotFoundError:
        outline = Outline(100 * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]), 1)
    points = (outline.points - outline.centre) * diameter / outline.diameter / field.factors + centre
    return replace(outline, points=points).mask(mask.shape) & field.mask(mask.shape)


def _extent(
    mask: np.ndarray, courses: list[Course], chosen: Collection[int], field: FieldOfView
) -> tuple[Box, np.ndarray, np.ndarray]:
    """A box, the chosen segments' pixels in it, and those of them that no other segment of their kind shares.

    A pixel belongs to the segment whose edge is nearest, and to both where two overlap.
    """
    picked, reach = [courses[number] for number in chosen], REACH * field.diameter
    others = [one for number, one in enumerate(courses) if one.kind == picked[0].kind and number not in chosen]
    xy = np.concatenate([course.xy for course in picked])
    corner, end = (np.clip(at, 0, mask.shape[::-1]).astype(int) for at in (xy.min(0) - reach, xy.max(0) + reach))
    box = np.s_[corner[1] : end[1], corner[0] : end[0]]
    near, far = (_distances(group, corner, mask[box].shape) for group in (picked, others))
    candidates = mask[box] & (near <= far) & (near < reach)
    count, pieces = cv2.connectedComponents(candidates.view(np.uint8))
    is_joined = np.bincount(pieces[candidates & (near == 0)], minlength=count) > 0  # as a speck nearby is not
    candidates[candidates] = is_joined[pieces[candidates]]
    return box, candidates, candidates & (far > 0)


def _distances(courses: Iterable[Course], corner: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    ground = np.ones(shape, np.uint8)
    for course in courses:
        cv2.polylines(ground, [(course.xy - corner).astype(np.int32)], False, 0, max(1, round(course.width)))
    return cv2.distanceTransform(ground, cv2.DIST_L2, 3)
