"""Long, dark things that are not vessels, drawn on a green plane at the working scale.

Eyelash shadows are not among them: a network that learns to ignore those drops large, unfocused vessels too.
"""

import cv2
import numpy as np
from numpy.random import RandomState

from retina_monai.imaging.camera import log_uniform, smooth_noise


def add_lookalikes(plane: np.ndarray, vessels: np.ndarray, random: RandomState) -> np.ndarray:
    """Add one kind of them. `vessels` is the label, from 0 to 1."""
    draw = (_nerve_fibres, _atrophy)[random.randint(2)]
    return plane * draw(vessels, random).astype(np.float32)


def _bent_axes(shape: tuple[int, ...], random: RandomState) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's place across and along a family of gently bent lines, from the middle of the patch."""
    rows, columns = (np.arange(side, dtype=np.float32) - side / 2 for side in shape)
    angle = random.uniform(0, 2 * np.pi)
    cos, sin = np.float32(np.cos(angle)), np.float32(np.sin(angle))
    across, along = cos * columns + sin * rows[:, None], cos * rows[:, None] - sin * columns
    return across + random.normal(0, 0.0012) * along**2, along


def _streaks(shape: tuple[int, ...], random: RandomState, width: float, length: float) -> np.ndarray:
    """Noise of about unit deviation, whose features are `width` by `length` pixels."""
    across, along = _bent_axes(shape, random)
    coarse = random.standard_normal((16, 128)).astype(np.float32)
    return cv2.remap(coarse, across / width, along / length, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)


def _nerve_fibres(vessels: np.ndarray, random: RandomState) -> np.ndarray:
    """The bright bundles of a young eye, with dark lanes between them."""
    stripes = _streaks(vessels.shape, random, log_uniform(random, 2, 7), log_uniform(random, 25, 90))
    where = np.clip(0.7 + smooth_noise(random, vessels.shape, 90), 0, 1)
    return 1 + log_uniform(random, 0.015, 0.07) * (1 + np.tanh(stripes)) * where * (1 - vessels)


def _atrophy(vessels: np.ndarray, random: RandomState) -> np.ndarray:
    """A pale patch with a ragged rim of pigment, as around a disc or an old scar."""
    shape, radius = vessels.shape, log_uniform(random, 25, 160)
    rows, columns = (np.arange(side) - side / 2 - random.normal(0, 0.7 * radius) for side in shape)
    beyond = np.hypot(rows[:, None], columns).astype(np.float32) - radius
    beyond += random.uniform(1, 8) * smooth_noise(random, shape, 40) + random.rand() * smooth_noise(random, shape, 6)
    pale = random.uniform(0.05, 0.6) * (1 - np.tanh(beyond / log_uniform(random, 1, 5))) / 2
    pigment = np.exp(-((beyond / log_uniform(random, 2, 8)) ** 2))
    pigment *= np.clip(0.6 + 0.4 * smooth_noise(random, shape, log_uniform(random, 6, 30)), 0, 1)
    return 1 + (pale - random.uniform(0.05, 0.35) * pigment) * (1 - 0.8 * vessels)
