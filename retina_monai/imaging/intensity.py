"""Intensity normalisation of one plane. Statistics come from inside the field of view, and outside it is 0."""

import cv2
import numpy as np

BLOCK = 4  # local statistics are smooth, so they are taken on blocks of this side


def local_zscore(plane: np.ndarray, fov: np.ndarray, *, sigma: float, floor: float) -> np.ndarray:
    """(x - mean) / (deviation + floor * mean), under a Gaussian window of `sigma` pixels.

    The floor keeps flat areas from being blown up into noise. Being relative, it is blind to exposure.
    """
    height, width = plane.shape
    inside = cv2.copyMakeBorder(fov, 0, -height % BLOCK, 0, -width % BLOCK, cv2.BORDER_CONSTANT).astype(np.float32)
    values = cv2.copyMakeBorder(plane, 0, -height % BLOCK, 0, -width % BLOCK, cv2.BORDER_CONSTANT) * inside

    def window_sum(array: np.ndarray) -> np.ndarray:
        blocks = cv2.resize(array, None, fx=1 / BLOCK, fy=1 / BLOCK, interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(blocks, None, sigma / BLOCK, borderType=cv2.BORDER_CONSTANT)

    weight = np.maximum(window_sum(inside), 1e-6)
    mean = window_sum(values) / weight
    deviation = np.sqrt(np.maximum(window_sum(values * values) / weight - mean * mean, 0))
    gain = 1 / (deviation + floor * mean + 0.25)  # a quarter of a grey level, for black areas
    values -= cv2.resize(mean, values.shape[::-1])
    values *= cv2.resize(gain, values.shape[::-1])
    values *= inside
    return values[:height, :width]


def global_zscore(plane: np.ndarray, fov: np.ndarray) -> np.ndarray:
    """(x - mean) / deviation, over the whole field of view."""
    mean, deviation = (value.item() for value in cv2.meanStdDev(plane, mask=fov))
    return (plane.astype(np.float32) - mean) / max(deviation, 1e-6) * fov


def clahe(plane: np.ndarray, fov: np.ndarray, *, clip_limit: float, tiles: int) -> np.ndarray:
    """Contrast-limited adaptive histogram equalisation of an 8-bit plane, on `tiles` x `tiles` tiles."""
    # A black surround would take up most of the histogram of the tiles on the rim.
    filled = np.where(fov, plane, np.uint8(round(cv2.mean(plane, mask=fov)[0])))
    return cv2.createCLAHE(clip_limit, (tiles, tiles)).apply(filled) * fov


def equalise(plane: np.ndarray, fov: np.ndarray) -> np.ndarray:
    """Global histogram equalisation of an 8-bit plane."""
    below = cv2.calcHist([plane], [0], fov, [256], [0, 256]).cumsum()
    return cv2.LUT(plane, np.round(255 * below / max(below[-1], 1)).astype(np.uint8)) * fov


def adjust_gamma(plane: np.ndarray, fov: np.ndarray, *, gamma: float) -> np.ndarray:
    """x ** gamma, with the field's range brought to 0..1 first."""
    low, high, _, _ = cv2.minMaxLoc(plane, mask=fov)
    return np.clip((plane.astype(np.float32) - low) / max(high - low, 1e-6), 0, 1) ** gamma * fov
