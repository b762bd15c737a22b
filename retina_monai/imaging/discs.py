"""Other looks for a labelled optic disc. Each gives factors of shape (3, rows, columns) for an RGB image."""

import cv2
import numpy as np
from numpy.random import RandomState

from retina_monai.imaging.camera import smooth_noise


def restyle_disc(image: np.ndarray, disc: np.ndarray, random: RandomState) -> np.ndarray:
    """`disc` is the label, from 0 to 1, and must not be empty."""
    radius = float(np.sqrt(disc.sum() / np.pi))
    return (_dark if random.rand() < 0.6 else _atrophy)(image, disc, radius, random)


def _dark(image: np.ndarray, disc: np.ndarray, radius: float, random: RandomState) -> np.ndarray:
    """Darker than the retina, as a scanning laser shows it, at times with a cup that stays bright."""
    soft = cv2.GaussianBlur(disc, None, random.uniform(1.5, 7))
    around = cv2.blur(disc, (int(radius) + 1,) * 2)
    ring = around * (1 - disc) + 1e-6
    glow = np.array([(plane * disc).sum() / disc.sum() / ((plane * ring).sum() / ring.sum() + 1) for plane in image])
    factor = random.uniform(0.45, 0.97) ** np.array([1, *[random.uniform(0.2, 1.1)] * 2]) / np.maximum(glow, 1)
    depth = soft * (1 - random.uniform(0, 0.9) * around**12 * (random.rand() < 0.5))
    depth *= 1 + random.uniform(0, 0.35) * smooth_noise(random, disc.shape, random.uniform(5, 25))
    sheen = cv2.blur(around, (3 * int(radius) + 1,) * 2) * (1 - soft) * (1 + 0.6 * smooth_noise(random, disc.shape, 30))
    tint = random.uniform(0, 0.8) * np.array([0.4, 1, 1])  # the nerve fibres around it shine
    return np.exp(np.tensordot(np.array([np.log(factor), tint], np.float32).T, [depth, sheen], 1))


def _atrophy(image: np.ndarray, disc: np.ndarray, radius: float, random: RandomState) -> np.ndarray:
    """A pale or pigmented crescent beside it, which is no part of it."""
    rows, columns = np.nonzero(disc > disc.max() / 2)
    growth = cv2.getRotationMatrix2D((columns.mean(), rows.mean()), 0, random.uniform(1.05, 1.45))
    growth[:, 2] += random.uniform(-0.3, 0.3, 2) * radius
    wider = cv2.blur(cv2.warpAffine(disc, growth, disc.shape[::-1]), (9, 9))
    crescent = np.clip(3 * wider * (1 + 0.2 * smooth_noise(random, disc.shape, 14)) - 1, 0, 1) * (1 - disc)
    crescent *= 1 + 0.35 * smooth_noise(random, disc.shape, random.uniform(4, 14))
    tint = np.array([random.uniform(0.1, 0.7), 1, random.uniform(0.8, 1.5)], np.float32)
    return 1 + random.uniform(-0.25, 0.55) * tint[:, None, None] * crescent
