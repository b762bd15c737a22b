"""Labels and masks, however their two values are stored."""

from pathlib import Path

import cv2
import numpy as np

from retina_monai.errors import InputError
from retina_monai.io.files import read_picture

STRAY_SHARE = 0.01  # a flat colour with less of the foreground than this is an artefact, not a class
MAX_CLASS_INDEX = 16


def read_mask(path: Path, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """True where a two-valued image has its higher value. Grey edges are cut halfway."""
    picture = read_picture(path)
    if shape and picture.pixels.shape[:2] != shape[:2]:
        sizes = [f"{size[1]} x {size[0]} px" for size in (picture.pixels.shape, shape)]
        raise InputError(f"it is {sizes[0]}, but what it belongs to is {sizes[1]}")
    planes = cv2.split(picture.pixels if picture.pixels.dtype in (np.uint8, np.uint16) else picture.pixels.astype("f4"))
    is_grey = all(np.array_equal(planes[0], plane) for plane in planes[1:])
    values = planes[0] if is_grey else sum(plane.astype(np.float32) for plane in planes)
    if picture.alpha is not None:  # a layer painted in any colour, on nothing
        values = (values + np.float32(1)) * picture.alpha
    low, high = float(values.min()), float(values.max())
    if not np.isfinite(low + high):
        raise InputError("the label holds values that are not finite")
    if low == high:
        return values > 0
    mask = values > (low + high) / 2
    if not is_grey or np.count_nonzero(values == low) + np.count_nonzero(values == high) < values.size:
        visible = planes if picture.alpha is None else [plane * (picture.alpha > 0) for plane in planes]
        _check_two_classes(visible[:1] if is_grey else visible, mask)
    return mask


def read_label(path: Path, fov: np.ndarray | None = None) -> np.ndarray:
    """Read a vessel label, and check it against the photograph's field of view if that is known."""
    label = read_mask(path, None if fov is None else fov.shape)
    if (label.mean() if fov is None else label[fov].mean()) > 0.5:
        raise InputError("the label makes most of the retina a vessel; vessels must have the higher value")
    return label


def _check_two_classes(planes: list[np.ndarray], mask: np.ndarray) -> None:
    """A class has flat patches of its own colour. The greys of JPEG and of resizing only line the edges."""
    low, high = min(float(plane.min()) for plane in planes), max(float(plane.max()) for plane in planes)
    if low == high:
        return
    are_indices = len(planes) == 1 and high <= MAX_CLASS_INDEX and not np.any(planes[0] % 1)
    steps = high - low if are_indices else 4
    colours, flat = np.zeros(mask.shape, np.uint8), np.ones(mask.shape, bool)
    for plane in planes:
        colours = colours * 5 + cv2.convertScaleAbs(plane, alpha=steps / (high - low), beta=-low * steps / (high - low))
        flat &= are_indices or cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    counts = np.sort(cv2.calcHist([colours], [0], flat.view(np.uint8), [256], [0, 256]).ravel())
    if (classes := np.count_nonzero(counts > (0 if are_indices else STRAY_SHARE * counts[:-1].sum() + 8))) > 2:
        raise InputError(f"the label holds {classes} classes, not just vessel and background")
    if not flat.any() or np.sort(np.bincount(colours[::2, ::2].ravel()))[-2:].sum() < 0.7 * colours[::2, ::2].size:
        raise InputError("the label is a picture in many shades, not in two values")
