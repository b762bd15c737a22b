"""Named segments and their class numbers.

Slicer shows the segments of every model at once, and numbers a label's classes by their places in its list. So a
submitted label is read by its segments' names.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from retina_monai.datasets.labels import read_layers
from retina_monai.errors import InputError, listing
from retina_monai.imaging.fov import find_fov
from retina_monai.inference.segmenter import Segmentation
from retina_monai.io.artery_vein import ARTERY, DISC, UNKNOWN, VEIN, is_artery_vein
from retina_monai.io.labels import read_sized
from retina_monai.io.photograph import read_photograph
from retina_monai.label.viewer import encode_proposal

VESSEL_SEGMENTS = {"vessel": 1}
ANATOMY_SEGMENTS = {"artery": ARTERY, "vein": VEIN, "crossing": UNKNOWN, "disc": DISC}
CLASSES = {"vessel": UNKNOWN} | ANATOMY_SEGMENTS  # beside arteries and veins, a plain vessel is of unknown kind
RENUMBERED_SUFFIX = ".nii.gz"


def as_label(found: Segmentation) -> np.ndarray:
    """The vessel mask or, with the anatomy, its classes. Vessels lie over the disc."""
    if found.arteries is None or found.veins is None or found.disc is None:
        return found.mask
    masks = [found.arteries & found.veins, found.arteries, found.veins, found.disc]
    return np.select(masks, np.array([UNKNOWN, ARTERY, VEIN, DISC], np.uint8), np.uint8(0))


def checked_final(file: Path, photograph: Path, info: Mapping[str, Any]) -> bytes | None:
    """Raise if the label can't be trained on. Return its new content if it has to be renumbered."""
    picture = read_photograph(photograph)
    shape = picture.pixels.shape[:2]
    fov = find_fov(picture.pixels, picture.aspect).mask(shape)
    if (classes := _renumbered(file, shape, info)) is not None:
        if np.count_nonzero(classes[fov]) > np.count_nonzero(fov) / 2:
            raise InputError("the label makes most of the retina a vessel")
        return encode_proposal(classes, picture, RENUMBERED_SUFFIX)
    read_layers(file, fov)
    return None


def _renumbered(file: Path, shape: tuple[int, ...], info: Mapping[str, Any]) -> np.ndarray | None:
    """The label with the numbers of `ANATOMY_SEGMENTS`, or None if it serves as it is."""
    if not (names := _names(info)):
        return None
    values = read_sized(file, shape).pixels[..., 0]
    painted = {value: names.get(value, f"number {value:g}") for value in np.unique(values).tolist() if value}
    if ANATOMY_SEGMENTS.keys().isdisjoint(painted.values()):
        if len(painted) > 1 and is_artery_vein(file) and values.max() <= DISC:  # it would pass for that
            raise InputError(f"it holds several classes ({listing(list(painted.values()))}), not just vessels")
        return (values > 0).view(np.uint8) if list(painted) == [DISC] else None
    if strange := [name for name in painted.values() if name not in CLASSES]:
        raise InputError(f"its segments may be named {listing(list(CLASSES))}, but not '{strange[0]}'")
    if {CLASSES[name] for name in painted.values()} in ({ARTERY}, {VEIN}):
        raise InputError("it marks only arteries or only veins; mark both, or use the segment 'vessel'")
    classes = np.zeros(values.shape, np.uint8)
    for value, name in painted.items():
        classes[values == value] = CLASSES[name]
    return None if np.array_equal(classes, values) else classes


def _names(info: Mapping[str, Any]) -> dict[int, str]:
    try:
        return {int(one["idx"]): one["name"].strip().casefold() for one in info.get("label_info") or []}
    except (TypeError, KeyError, ValueError, AttributeError):
        raise InputError("its label_info must be a list of segments, each with a name and an idx") from None
