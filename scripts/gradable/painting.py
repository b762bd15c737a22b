"""Small tools for changing 8-bit RGB photographs whose field fills a square frame."""

import cv2
import numpy as np
from numpy.random import RandomState

from retina_monai.imaging.camera import smooth_noise

COARSE = 96  # the side of the smooth maps
X, Y = np.meshgrid(*[np.linspace(-1, 1, COARSE, dtype=np.float32)] * 2)


def resized(image: np.ndarray, side: float, interpolation: int = cv2.INTER_AREA) -> np.ndarray:
    return cv2.resize(image, (round(side), round(side)), interpolation=interpolation)


def circle(side: int, share: float = 1) -> np.ndarray:
    return cv2.circle(np.zeros((side, side), np.uint8), (side // 2, side // 2), int(share * side / 2), 1, cv2.FILLED)


def within(rgb: np.ndarray, field: np.ndarray) -> np.ndarray:
    return cv2.copyTo(rgb, field, np.zeros_like(rgb))


def mixed(rgb: np.ndarray, other: np.ndarray, share: np.ndarray) -> np.ndarray:
    """`other` is an image or a colour, and `share` a map of any size."""
    share = resized(share.clip(0, 1).astype(np.float32), len(rgb), cv2.INTER_LINEAR)
    if other.ndim == 1:
        other = cv2.add(np.zeros_like(rgb), (*other.tolist(), 0))
    return cv2.blendLinear(other, rgb, share, 1 - share)


def lit(rgb: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """`gain` is a map of any size, with one channel or three."""
    gains = (gain.reshape(*gain.shape[:2], -1) * np.ones(3)).astype(np.float32)
    return cv2.multiply(rgb, resized(gains, len(rgb), cv2.INTER_LINEAR), dtype=cv2.CV_8U)


def toned(rgb: np.ndarray, gain: np.ndarray | float = 1, gamma: np.ndarray | float = 1, lift: object = 0) -> np.ndarray:
    tones = 255 * np.linspace(0, 1, 256)[:, None] ** gamma * gain + lift + np.zeros(3)
    return cv2.LUT(rgb, tones.round().clip(0, 255).astype(np.uint8)[None])


def grainy(rgb: np.ndarray, random: RandomState, levels: float) -> np.ndarray:
    tile = smooth_noise(random, (200, 200), random.choice([1, 1, 1.5, 2.2]))
    own = random.rand()
    tile = np.dstack([tile + own * np.roll(tile, 50 * channel, 0) for channel in (1, 2, 3)]) / np.hypot(1, own)
    sheet = cv2.copyMakeBorder(np.int16(np.rint(levels * tile)), 0, len(rgb), 0, len(rgb), cv2.BORDER_WRAP)
    return cv2.add(rgb, sheet[: len(rgb), : len(rgb)], dtype=cv2.CV_8U)


def encoded(rgb: np.ndarray, suffix: str, option: int, quality: float) -> np.ndarray:
    return cv2.imdecode(cv2.imencode(suffix, rgb[..., ::-1], [option, round(quality)])[1], cv2.IMREAD_COLOR_RGB)


def jpeg(rgb: np.ndarray, quality: float) -> np.ndarray:
    return encoded(rgb, ".jpg", cv2.IMWRITE_JPEG_QUALITY, quality)


def usual_colour(rgb: np.ndarray) -> np.ndarray:
    return np.array(cv2.mean(resized(rgb, COARSE, cv2.INTER_NEAREST), circle(COARSE, 0.7))[:3])


def region(random: RandomState, share: float, softness: float) -> np.ndarray:
    """A map that is 1 on about `share` of the field: one side, a crescent, the periphery, a patch or patches."""
    angle = random.uniform(0, 2 * np.pi)
    x, y = np.cos(angle), np.sin(angle)
    shapes = [
        x * X + y * Y,
        np.hypot(X - 0.6 * x, Y - 0.6 * y),
        np.hypot(X - 0.1 * x, Y - 0.1 * y),
        -np.hypot(X - 0.3 * x, Y - 0.3 * y),
        0.3 * smooth_noise(random, X.shape, 30),
    ]
    height = shapes[random.choice(5, p=[0.4, 0.2, 0.1, 0.2, 0.1])] + 0.04 * smooth_noise(random, X.shape, 24)
    return 0.5 + 0.5 * np.tanh((height - np.quantile(height[np.hypot(X, Y) < 1], 1 - share)) / softness)
