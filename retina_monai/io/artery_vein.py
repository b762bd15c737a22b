"""Labels that tell arteries from veins, by colour or by class number."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from retina_monai.errors import InputError
from retina_monai.io.labels import NOISY_SHARE, STRAY_SHARE, read_sized
from retina_monai.io.picture import Picture, planes_of

BACKGROUND, ARTERY, VEIN, UNKNOWN, DISC = range(5)
# A colour is known by which of its channels are lit: red counts 1, green 2 and blue 4.
RED, YELLOW, BLUE, CYAN = 1, 3, 4, 6
MAX_PAINTED_SHARE = 0.4  # of the frame; vessels cover about a tenth of it
MAX_UNKNOWN_SHARE = 0.3
EXPECTED = "arteries must be red and veins blue, or the class numbers 1 and 2"


@dataclass(frozen=True)
class ArteryVein:
    """Boolean masks that don't overlap. `unknown` is a crossing, or a vessel whose kind is not known."""

    arteries: np.ndarray
    veins: np.ndarray
    unknown: np.ndarray
    disc: np.ndarray | None = None  # the pixels of class 4, if any; vessels drawn over the disc are not among them

    @property
    def vessels(self) -> np.ndarray:
        return self.arteries | self.veins | self.unknown


def read_artery_vein(path: Path, shape: tuple[int, ...] | None = None) -> ArteryVein:
    """Red is artery and blue is vein; green, white and magenta are unknown. Or: 1 artery, 2 vein, 3 unknown, 4 disc."""
    classes = _classes(read_sized(path, shape))
    disc = classes == DISC
    return ArteryVein(classes == ARTERY, classes == VEIN, classes == UNKNOWN, disc if disc.any() else None)


def is_artery_vein(path: Path) -> bool:
    return shows_classes(read_sized(path))


def shows_classes(picture: Picture) -> bool:
    """Whether the label holds more than one class. One of arteries alone can't be told from a plain mask."""
    try:
        classes = _classes(picture)
    except InputError:
        return False
    return sum((classes == kind).any() for kind in (ARTERY, VEIN, UNKNOWN, DISC)) > 1


def _classes(picture: Picture) -> np.ndarray:
    pixels = picture.pixels
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise InputError("the label holds values that are not finite")
    classes = _numbered(planes[0]) if len(planes := planes_of(pixels)) == 1 else _coloured(_on_black(picture))
    if np.count_nonzero(classes) > MAX_PAINTED_SHARE * classes.size:
        raise InputError("the label makes most of the retina a vessel; its background must be black, white or 0")
    return classes


def _numbered(values: np.ndarray) -> np.ndarray:
    if values.min() < 0 or values.max() > DISC or not np.array_equal(classes := values.astype(np.uint8), values):
        raise InputError(f"the label holds grey values from {values.min():g} to {values.max():g}; {EXPECTED}")
    return classes


def _on_black(picture: Picture) -> np.ndarray:
    """The colours from 0 to 255, with a transparent or white background made black."""
    pixels = picture.pixels
    if picture.alpha is not None or pixels.dtype != np.uint8:
        pixels = pixels.astype(np.float32).clip(0, None)
        pixels *= 1 if picture.alpha is None else picture.alpha[..., None]
    pixels = cv2.convertScaleAbs(pixels, alpha=255 / max(float(pixels.max()), 1e-6))
    if np.median(pixels[::4, ::4].min(axis=2)) > 127:
        pixels -= pixels.min(axis=2, keepdims=True)
    return pixels


def _coloured(pixels: np.ndarray) -> np.ndarray:
    """Edges that JPEG or resizing has blurred are cut halfway, and take the nearest pure colour."""
    planes = cv2.split(pixels)
    strength = np.maximum.reduce(planes)
    if not strength.any():
        return strength
    paint = np.percentile(strength[strength > strength.max() // 2], 90)  # below JPEG's overshoot
    if np.count_nonzero(strength > paint / 5) > MAX_PAINTED_SHARE * strength.size:
        raise InputError(f"the label is a picture in many shades, or its background is not plain; {EXPECTED}")
    painted = strength > paint / 2
    colours = sum((plane[painted] > strength[painted] // 2) << bit for bit, plane in enumerate(planes))
    shares = np.bincount(colours, minlength=8) / np.count_nonzero(painted)
    is_one_kind = min(shares[RED], shares[BLUE]) < STRAY_SHARE  # beside which much green is another scheme's veins
    unknown = 1 - shares[RED] - shares[BLUE]
    if shares[YELLOW] + shares[CYAN] > NOISY_SHARE or (is_one_kind and unknown > MAX_UNKNOWN_SHARE):
        raise InputError(f"the label is in other colours; {EXPECTED}")
    classes = np.zeros_like(strength)
    classes[painted] = np.select([colours == RED, colours == BLUE], [ARTERY, VEIN], UNKNOWN)
    return classes
