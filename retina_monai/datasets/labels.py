"""The kinds of label that a case may have, and reading them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from retina_monai.core.case import Case
from retina_monai.core.prediction import Layers
from retina_monai.errors import InputError, unburied
from retina_monai.io.artery_vein import DISC, read_artery_vein, shows_classes
from retina_monai.io.labels import read_label, read_mask, read_sized
from retina_monai.io.picture import planes_of

VESSELS = ("vessels",)
ANATOMY = ("artery_vein", "disc", "fovea")


def kinds_of(case: Case) -> set[str]:
    """What the case can teach or score. `disc` is a mask or a point, and arteries and veins are vessels too."""
    return {*case.labels, *case.points, *["vessels"] * ("artery_vein" in case.labels), *["eye"] * bool(case.eye)}


def by_content(case: Case) -> Case:
    """With its plain label under the kind that it shows."""
    others = dict(case.labels)
    if (path := others.pop("vessels", None)) is None:
        return case
    try:
        return replace(case, labels={kind_shown(path): path} | others)
    except InputError:  # whoever reads the label says why, along with the faults of the others
        return case


def kind_shown(path: Path) -> str:
    """A label is of arteries and veins if it tells them apart, and of the disc if it holds that class alone."""
    if shows_classes(picture := read_sized(path)):
        return "artery_vein"
    return "disc" if max(map(np.max, planes_of(picture.pixels))) == DISC else "vessels"


def read_layers(path: Path, fov: np.ndarray) -> Layers:
    """Every mask that a label of any kind shows. A crossing is in both arteries and veins."""
    if (kind := kind_shown(path)) != "artery_vein":
        return {kind: read_label(path, fov)}
    label = read_artery_vein(path, fov.shape)
    layers = {"vessels": label.vessels}
    if label.arteries.any() or label.veins.any():
        layers |= {"arteries": label.arteries | label.unknown, "veins": label.veins | label.unknown}
    return layers if label.disc is None else layers | {"disc": whole_disc(label.disc)}


def read_vessels(labels: Mapping[str, Path], fov: np.ndarray) -> np.ndarray:
    """The vessel label or, without one, all the vessels of the artery and vein label."""
    with unburied(path := labels.get("vessels") or labels["artery_vein"]):
        return read_label(path, fov) if "vessels" in labels else read_artery_vein(path, fov.shape).vessels


def read_disc(labels: Mapping[str, Path], shape: tuple[int, ...]) -> np.ndarray | None:
    """The disc's own mask or, without one, class 4 of the artery and vein label with the vessels that cross it."""
    if (path := labels.get("disc") or labels.get("artery_vein")) is None:
        return None
    with unburied(path):
        disc = read_mask(path, shape) if "disc" in labels else read_artery_vein(path, shape).disc
    return disc if disc is None or "disc" in labels else whole_disc(disc)


def whole_disc(between_vessels: np.ndarray) -> np.ndarray:
    hull = cv2.convexHull(cv2.findNonZero(between_vessels.view(np.uint8)))
    return cv2.fillConvexPoly(np.zeros(between_vessels.shape, np.uint8), hull, 1).view(bool)
