"""What a photograph teaches each map: from its labels, and for the rest from what a teacher found in it."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_monai.anatomy import maps
from retina_monai.anatomy.division import apply_kinds
from retina_monai.anatomy.maps import CELL_PX, bell, distance_from, to_cells
from retina_monai.anatomy.reading import Anatomy
from retina_monai.core.lazy import scipy

DISC_RADII = (0.04, 0.12)  # around its centre, a disc is sure to cover the first and to end before the second
TEACHER_WEIGHT = 0.5
FINE_WEIGHT = 0.3  # of that, for the disc's very edge and the fovea's very place, which labels should settle
SURE_ODDS = (1, 3)  # a teacher's word on a vessel starts to count at the first log-odds, and fully at the second

Lesson = tuple[np.ndarray, np.ndarray | float]  # a map's target and its weight, both from 0 to 1


@dataclass(frozen=True)
class Truth:
    """A photograph's labels at the working scale."""

    planes: dict[str, np.ndarray]  # from 0 to 255: arteries and veins, the disc, or all three
    points: dict[str, np.ndarray]  # (x, y) of the disc, the fovea or both

    def tobytes(self) -> bytes:
        return b"".join(name.encode() + array.tobytes() for name, array in (*self.planes.items(), *self.points.items()))


def from_labels(truth: Truth, shape: tuple[int, ...], diameter: float) -> dict[int, Lesson]:
    """By map. `shape` is the maps', and `diameter` the field's at the working scale."""
    lessons: dict[int, Lesson] = {}
    shares = {name: to_cells(plane) / np.float32(255) for name, plane in truth.planes.items()}
    if "arteries" in shares:
        lessons[maps.ARTERY] = _vessel_lesson(shares["arteries"], shares["veins"])
    if "disc" in shares:
        lessons[maps.DISC] = shares["disc"], 1
    elif "disc" in truth.points:  # a centre says nothing of the ring in which the outline lies
        distance = _distance(truth.points["disc"], shape, diameter)
        lessons[maps.DISC] = distance < DISC_RADII[0], (distance < DISC_RADII[0]) | (distance > DISC_RADII[1])
    if "fovea" in truth.points:
        lessons |= _fovea_lessons(truth.points["fovea"], shape, diameter)
    return lessons


def from_maps(logits: np.ndarray, vessels: np.ndarray) -> dict[int, Lesson]:
    """A teacher's own maps, doubts included, which ask a network to stay as it is."""
    lessons: dict[int, Lesson] = {
        index: (scipy.special.expit(plane), TEACHER_WEIGHT) for index, plane in enumerate(logits)
    }
    share = to_cells(vessels) / np.float32(255)
    return lessons | {maps.ARTERY: (lessons[maps.ARTERY][0], TEACHER_WEIGHT * _vessel_lesson(share, 0 * share)[1])}


def from_teacher(found: Anatomy, logits: np.ndarray, vessels: np.ndarray, diameter: float) -> dict[int, Lesson]:
    """What was found, as cleaned up as `segment` would give it. Of a landmark that was not, the teacher's own maps."""
    lessons: dict[int, Lesson] = {index: (scipy.special.expit(plane), 1) for index, plane in enumerate(logits)}
    shares = (to_cells(vessels * kind) / np.float32(255) for kind in apply_kinds(vessels > 0, found.division.kinds))
    target, weight = _vessel_lesson(*shares)
    lessons[maps.ARTERY] = target, weight * np.interp(abs(to_cells(found.division.odds)), SURE_ODDS, (0, 1))
    if found.disc:
        disc = to_cells(found.disc.mask(vessels.shape).astype(np.float32))
        is_edge = cv2.morphologyEx(disc, cv2.MORPH_GRADIENT, None, iterations=3) > 0
        lessons[maps.DISC] = disc, np.where(is_edge, FINE_WEIGHT, 1)
    if found.fovea is not None:
        lessons |= _fovea_lessons(found.fovea, logits.shape[1:], diameter)
        lessons[maps.FOVEA] = lessons[maps.FOVEA][0], FINE_WEIGHT
    return {index: (target, TEACHER_WEIGHT * weight) for index, (target, weight) in lessons.items()}


def stack(labelled: dict[int, Lesson], taught: dict[int, Lesson], fov: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Targets and weights of all maps, from 0 to 255. Wherever a label has a say, the teacher has none."""
    inside = to_cells(fov)
    targets, weights = np.zeros((2, maps.MAP_COUNT, *inside.shape), np.float32)
    for index, (target, weight) in taught.items():
        targets[index], weights[index] = target, weight
    for index, (target, weight) in labelled.items():
        is_known = (np.asarray(weight) > 0) | (weights[index] == 0)
        np.copyto(targets[index], target, where=is_known)
        np.copyto(weights[index], weight, where=is_known)
    return (255 * targets + 0.5).astype(np.uint8), (255 * weights * inside + 0.5).astype(np.uint8)


def _vessel_lesson(arteries: np.ndarray, veins: np.ndarray) -> Lesson:
    """From each cell's share of either. A vessel counts by its length more than by its area, and a crossing little."""
    artery, vein = (cv2.GaussianBlur(share, None, 0.6) for share in (arteries, veins))
    tree = artery + vein
    weight = np.minimum(1, 4 * abs(artery - vein)) * (tree > 0.05) / (1 + 3 * cv2.GaussianBlur(tree, None, 1.5))
    return artery / np.maximum(tree, 1e-4), weight


def _fovea_lessons(point: np.ndarray, shape: tuple[int, ...], diameter: float) -> dict[int, Lesson]:
    distance = _distance(point, shape, diameter)
    return {maps.FOVEA: (bell(distance, maps.FOVEA_SIGMA), 1), maps.MACULA: (bell(distance, maps.MACULA_SIGMA), 1)}


def _distance(point: np.ndarray, shape: tuple[int, ...], diameter: float) -> np.ndarray:
    return distance_from(tuple(point / CELL_PX), shape) * (CELL_PX / diameter)
