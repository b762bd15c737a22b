"""Intensity normalisation of one plane. Statistics come from inside the field of view, and outside it is 0."""

import cv2
import numpy as np

HALVINGS = 2
BLOCK = 2**HALVINGS  # local statistics are smooth, so they are taken on blocks of this side
STRIP_ROWS = 64  # few enough to stay in the CPU's cache from one step to the next


def mix(pixels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted sum of the last axis's channels. OpenCV's general way is three times as slow as its sum of two."""
    used = np.flatnonzero(weights)
    if pixels.dtype != np.uint8 or len(weights) != pixels.shape[-1] or len(used) not in (1, 2):
        return cv2.transform(pixels, weights[None])
    first, second, mixed = used[0], used[-1], np.empty(pixels.shape[:2], np.uint8)
    shares = float(weights[first]), float(weights[second]) if second != first else 0
    for rows in (slice(top, top + STRIP_ROWS) for top in range(0, len(pixels), STRIP_ROWS)):
        planes = cv2.split(pixels[rows])
        cv2.addWeighted(planes[first], shares[0], planes[second], shares[1], 0, mixed[rows])
    return mixed


def local_zscore(plane: np.ndarray, fov: np.ndarray, *, sigma: float, floor: float) -> np.ndarray:
    """(x - mean) / (deviation + floor * mean), under a Gaussian window of `sigma` pixels.

    The floor keeps flat areas from being blown up into noise. Being relative, it is blind to exposure.
    """
    height, width = plane.shape
    inside = cv2.copyMakeBorder(fov, 0, -height % BLOCK, 0, -width % BLOCK, cv2.BORDER_CONSTANT).astype(np.float32)
    values = cv2.copyMakeBorder(plane, 0, -height % BLOCK, 0, -width % BLOCK, cv2.BORDER_CONSTANT) * inside

    def window_sum(array: np.ndarray) -> np.ndarray:
        for _ in range(HALVINGS):  # three times as quick as in one step
            array = cv2.resize(array, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(array, None, sigma / BLOCK, borderType=cv2.BORDER_CONSTANT)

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
