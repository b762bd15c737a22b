"""Labels and masks, however their two values are stored."""

from pathlib import Path

import cv2
import numpy as np

from retina_monai.errors import InputError
from retina_monai.io.files import read_picture
from retina_monai.io.picture import PLAIN_TYPES, Picture, planes_of

LUMA = np.array([[0.299, 0.587, 0.114]])
NEIGHBOURS = np.ones((3, 3), np.uint8)
MAX_CLASS_INDEX = 16
# Shares of the foreground up to which a third value is an artefact, not a class: where values are exact, and where not.
STRAY_SHARE, NOISY_SHARE = 0.01, 0.05
FEWEST_PAINTED = 10
SAME_HUE = np.cos(np.radians(30))


def read_sized(path: Path, shape: tuple[int, ...] | None = None) -> Picture:
    """A label's picture, which must have the rows and columns of `shape` if that is given."""
    return check_sized(read_picture(path), shape)


def check_sized(picture: Picture, shape: tuple[int, ...] | None) -> Picture:
    if shape and picture.pixels.shape[:2] != shape[:2]:
        sizes = [f"{size[1]} x {size[0]} px" for size in (picture.pixels.shape, shape)]
        raise InputError(f"it is {sizes[0]}, but what it belongs to is {sizes[1]}")
    return picture


def read_mask(path: Path, shape: tuple[int, ...] | None = None) -> np.ndarray:
    return as_mask(read_sized(path, shape))


def as_mask(picture: Picture) -> np.ndarray:
    """True where a two-valued image has its higher value. Grey edges are cut halfway."""
    planes = _planes(picture)
    values = planes[0] if len(planes) == 1 else cv2.transform(cv2.merge(planes).astype(np.float32), LUMA)
    least, most = values.min(), values.max()
    low, high = float(least), float(most)
    if not np.isfinite(low + high):
        raise InputError("the label holds values that are not finite")
    if low == high:
        return values > 0
    mask = values > values.dtype.type((low + high) / 2)  # against a float, every value would be converted
    if (between := (values > least) & (values < most)).any():
        _check_few_values(values, between, mask)
        paint = float(np.percentile(values[mask], 90))  # below JPEG's overshoot
        _check_shades((values.astype(np.float32) - low) / (paint - low), mask)
        if len(planes) > 1:
            _check_hues(cv2.merge(planes).astype(np.float32))
    return mask


def read_label(path: Path, fov: np.ndarray | None = None) -> np.ndarray:
    """Read a vessel label, and check it against the photograph's field of view if that is known."""
    label = read_mask(path, None if fov is None else fov.shape)
    retina = label if fov is None else label[fov]
    if np.count_nonzero(retina) > retina.size / 2:
        raise InputError("the label makes most of the retina a vessel; vessels must have the higher value")
    return label


def check_no_other_paint(picture: Picture, mask: np.ndarray) -> None:
    """For a mask that a person has edited: a stroke that is too small to pass for a class would else be dropped."""
    outside = ~mask if picture.alpha is None else ~mask & (picture.alpha > 0)
    is_other = np.logical_or.reduce([plane != plane.flat[outside.argmax()] for plane in planes_of(picture.pixels)])
    paint = picture.pixels.reshape(-1, 3)[np.flatnonzero(is_other & outside)]
    if not FEWEST_PAINTED <= len(paint) <= np.count_nonzero(outside) / 2:
        return
    is_coloured = np.count_nonzero(np.ptp(paint, axis=1) > picture.pixels.max() / 4) >= FEWEST_PAINTED
    if is_coloured or len(np.unique(paint[:, 0])) <= 2:  # a soft brush leaves many greys
        raise InputError("it has strokes in another colour or value than its vessels; paint them all alike")


def _planes(picture: Picture) -> list[np.ndarray]:
    """As `planes_of`, on black where the picture is transparent."""
    planes = [plane if plane.dtype in PLAIN_TYPES else plane.astype(np.float32) for plane in planes_of(picture.pixels)]
    if picture.alpha is None:
        return planes
    opacity = picture.alpha.astype(np.float32) / float(picture.alpha.max())
    paint = np.array([plane[opacity > 0.95] for plane in planes], np.float32)
    is_a_layer = np.ptp(paint, axis=1).max() <= 0.1 * paint.max()  # one colour, black perhaps, painted on nothing
    return [opacity * 255] if is_a_layer else [plane * opacity for plane in planes]


def _check_few_values(values: np.ndarray, between: np.ndarray, mask: np.ndarray) -> None:
    """A handful of exact values are classes, unless they only line the edges of the highest."""
    levels = np.unique(values[between])
    if len(levels) > MAX_CLASS_INDEX:
        return
    if values.max() <= MAX_CLASS_INDEX and not np.any(levels % 1):
        suspects = between
    elif len(levels) <= 2:
        suspects = between & (cv2.dilate(values, NEIGHBOURS) < values.max())
    else:
        suspects = between & (cv2.morphologyEx(values, cv2.MORPH_GRADIENT, NEIGHBOURS) == 0)
    if np.count_nonzero(suspects) > STRAY_SHARE * _foreground(mask):
        raise InputError(f"the label holds {len(levels) + 2} classes, not just vessel and background")


def _check_shades(shades: np.ndarray, mask: np.ndarray) -> None:
    """The greys of JPEG and of resizing are thin, or lie by a vessel. A class or a photograph has patches of them."""
    middle = (shades > 0.2) & (shades < 0.7)
    if np.count_nonzero(middle) > 0.3 * middle.size:
        raise InputError("the label is a picture in many shades, not in two values")
    is_level = cv2.morphologyEx(cv2.blur(shades, (2, 2)), cv2.MORPH_GRADIENT, NEIGHBOURS) < 0.1
    patches = cv2.erode(middle.view(np.uint8), NEIGHBOURS).view(bool) & is_level
    if np.count_nonzero(patches) > NOISY_SHARE * _foreground(mask):
        raise InputError("the label holds classes in several shades, not just vessel and background")


def _check_hues(pixels: np.ndarray) -> None:
    """Every mixture of two colours lies on the line between them. Arteries and veins in red and blue do not."""
    offsets = pixels - np.median(pixels[::4, ::4], axis=(0, 1))
    distances = cv2.transform(offsets**2, np.ones((1, 3)))
    painted = offsets[cv2.erode((distances > distances.max() / 9).view(np.uint8), NEIGHBOURS).view(bool)]
    if not len(painted):
        painted = offsets[distances > distances.max() / 4]
    directions = painted / np.linalg.norm(painted, axis=1, keepdims=True)
    usual = directions[np.argmax(directions @ np.median(directions, axis=0))]
    if np.mean(directions @ usual < SAME_HUE) > NOISY_SHARE:
        raise InputError("the label holds classes in several colours, not just vessel and background")


def _foreground(mask: np.ndarray) -> int:
    return int(min(count := np.count_nonzero(mask), mask.size - count))
