"""What another colour camera would have made of the same retina. Images are of shape (3, rows, columns)."""

from functools import cache

import cv2
import numpy as np
from numpy.random import RandomState

from retina_monai.imaging.camera import log_uniform, smooth_noise

TYPICAL_COLOUR = np.array([150, 80, 45])


def rephotograph_in_colour(image: np.ndarray, fov: np.ndarray, random: RandomState) -> np.ndarray:
    """Change the tones, colours, haze, optics, exposure, sensor and compression of an 8-bit image."""
    relative = np.stack(
        [_relative_tones(plane, fov, gamma) for plane, gamma in zip(image, _gammas(random), strict=True)]
    )
    planes = (_crosstalk(random) @ relative.reshape(3, -1)).reshape(image.shape)
    haze = random.uniform(-0.4, 0.65) if random.rand() < 0.5 else 0
    light = np.exp(random.uniform(0, 0.3) * smooth_noise(random, fov.shape, 200)) if random.rand() < 0.5 else 1
    blur = random.uniform(0.6, 1.55) ** 2 if random.rand() < 0.5 else 0
    exposure = TYPICAL_COLOUR * log_uniform(random, 0.45, 1.5) * np.exp(random.uniform(-0.35, 0.35, 3))
    exposure[2] *= random.rand() > 0.08  # a scanning laser has no blue
    noise = log_uniform(random, 0.25, 2.2) if random.rand() < 0.7 else 0
    shared_grain, own_share = _grain(random, fov.shape), random.rand()
    result = []
    for plane, gain in zip(planes, exposure.tolist(), strict=True):
        plane = cv2.GaussianBlur(plane, None, blur) if blur else plane
        plane = (plane * (1 - haze) + haze) * light
        grain = cv2.scaleAdd(_grain(random, fov.shape), own_share, shared_grain)
        result.append(cv2.addWeighted(plane, gain, grain, noise, 0, dtype=cv2.CV_8U))
    if random.rand() < 0.04:  # red-free
        result = [result[1]] * 3
    if random.rand() < 0.2:
        _, jpeg = cv2.imencode(".jpg", cv2.merge(result[::-1]), [cv2.IMWRITE_JPEG_QUALITY, random.randint(65, 96)])
        result = list(cv2.split(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB)))
    return np.stack(result)


def _gammas(random: RandomState) -> np.ndarray:
    return log_uniform(random, 0.7, 1.4) * np.exp(random.uniform(-0.3, 0.3, 3))


def _relative_tones(plane: np.ndarray, fov: np.ndarray, gamma: float) -> np.ndarray:
    """As shares of the mean. The surround takes the mean too, so that blur draws no dark rim."""
    mean = max(cv2.mean(plane, mask=fov)[0], 12)
    tones = ((np.arange(256) / mean) ** gamma).astype(np.float32)
    return cv2.copyTo(cv2.LUT(plane, tones), fov, np.ones(plane.shape, np.float32))


def _crosstalk(random: RandomState) -> np.ndarray:
    """Sensors' colours overlap more or less, and a camera's processing may part them again."""
    leak = random.uniform(-0.2, 0.45, (3, 3)) * [[0, 1, 0], [1, 0, 0.3], [0.6, 1.5, 0]] * (random.rand() < 0.6)
    return (leak + np.diag(1 - leak.sum(axis=1))).astype(np.float32)


def _grain(random: RandomState, shape: tuple[int, ...]) -> np.ndarray:
    """Cut from a sheet, as drawing new noise would take longer than all the rest."""
    top, left = (random.randint(side) for side in shape)
    return _sheet(shape, random.choice([1, 1.5, 2.2]))[top : top + shape[0], left : left + shape[1]]


@cache
def _sheet(shape: tuple[int, ...], grain: float) -> np.ndarray:
    return smooth_noise(RandomState(0), tuple(2 * side for side in shape), grain)
