"""Reading a prediction as a mask and, where it has them, 16-bit scores."""

from pathlib import Path

import cv2
import numpy as np

from retina_monai.errors import InputError, unburied
from retina_monai.evaluation.predictions import PredictionFiles
from retina_monai.io.files import read_picture
from retina_monai.io.labels import MAX_CLASS_INDEX, as_mask
from retina_monai.io.picture import Picture, planes_of

CERTAIN = 2**16 - 1
HALF = 2**15


def read_prediction(prediction: PredictionFiles, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray | None]:
    """A probability map without a mask beside it is cut at one half: never at a threshold fitted to the labels."""
    scores = None
    if prediction.probability:
        with unburied(prediction.probability):
            scores = _as_scores(_grey(_read(prediction.probability, shape)))
        if prediction.probability == prediction.path:
            return scores >= HALF, scores
    with unburied(prediction.path):
        picture = _read(prediction.path, shape)
        if scores is None and not prediction.row and _is_map(grey := _grey(picture), prediction.path):
            scores = _as_scores(grey)
            return scores >= HALF, scores
        return as_mask(picture), scores


def _read(path: Path, shape: tuple[int, ...]) -> Picture:
    picture = read_picture(path)
    if picture.pixels.shape[:2] != shape:
        sizes = [f"{size[1]} x {size[0]} px" for size in (picture.pixels.shape, shape)]
        raise InputError(f"it is {sizes[0]}, but its label is {sizes[1]}, and predictions are never resized")
    return picture


def _grey(picture: Picture) -> np.ndarray | None:
    """None for a picture in colour or with transparency."""
    return planes[0] if picture.alpha is None and len(planes := planes_of(picture.pixels)) == 1 else None


def _is_map(grey: np.ndarray | None, path: Path) -> bool:
    """A mask has few values. Saved as JPEG it has many, but all near black or white."""
    if grey is None:
        return False
    if path.suffix.lower() in (".jpg", ".jpeg") and grey.max() == 255 and not cv2.inRange(grey, 112, 143).any():
        return False
    between = grey[(grey != grey.min()) & (grey != grey.max())]
    return len(np.unique(between[:: 1 + len(between) // 100_000])) > MAX_CLASS_INDEX


def _as_scores(grey: np.ndarray | None) -> np.ndarray:
    if grey is None:
        raise InputError("a probability map must be grey and opaque")
    if grey.dtype == np.uint16:
        return grey
    if grey.dtype == np.uint8:
        return grey * np.uint16(CERTAIN // 255)
    if not 0 <= grey.min() <= grey.max() <= 1:
        raise InputError(f"its values run from {grey.min():g} to {grey.max():g}, but probabilities lie between 0 and 1")
    return np.rint(grey * np.float32(CERTAIN)).astype(np.uint16)
