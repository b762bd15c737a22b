"""What another camera would have made of the same retina."""

import cv2
import numpy as np
from numpy.random import RandomState


def log_uniform(random: RandomState, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def smooth_noise(random: RandomState, shape: tuple[int, ...], grain: float) -> np.ndarray:
    """Noise of about unit deviation, whose features are `grain` pixels across."""
    coarse = random.standard_normal([int(side / grain) + 2 for side in shape]).astype(np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def rephotograph(plane: np.ndarray, random: RandomState) -> np.ndarray:
    """Change the light, optics, sensor and compression of a 0..255 plane, in the order that light meets them."""
    shape = plane.shape
    plane = np.maximum(plane, 0, dtype=np.float32)
    plane = 255 * (plane / 255) ** log_uniform(random, 0.7, 1.4)
    if random.rand() < 0.5:  # haze or its opposite
        plane = plane.mean() + (plane - plane.mean()) * log_uniform(random, 0.5, 1.8)
    if random.rand() < 0.4:
        plane *= np.exp(random.uniform(0, 0.25) * smooth_noise(random, shape, 96))
    if random.rand() < 0.3:
        plane = cv2.GaussianBlur(plane, None, log_uniform(random, 0.4, 2.5))
    if random.rand() < 0.4:  # fewer pixels across the field
        factor = random.uniform(0.5, 0.9)
        plane = cv2.resize(cv2.GaussianBlur(plane, None, 0.35 / factor), None, fx=factor, fy=factor)
    plane *= min(log_uniform(random, 0.5, 1.6), 270 / max(float(plane.max()), 1))
    if random.rand() < 0.6:
        strength = log_uniform(random, 0.004, 0.03) * float(plane.mean())
        plane += strength * smooth_noise(random, plane.shape, random.uniform(1, 2))
    if random.rand() < 0.15:
        plane += random.uniform(0.3, 1.5) * (plane - cv2.GaussianBlur(plane, None, random.uniform(1, 3)))
    plane = np.clip(plane + 0.5, 0, 255).astype(np.uint8)
    if random.rand() < 0.2:
        _, jpeg = cv2.imencode(".jpg", plane, [cv2.IMWRITE_JPEG_QUALITY, random.randint(50, 95)])
        plane = cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)
    return cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_CUBIC)
