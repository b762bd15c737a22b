"""Synthetic disease, drawn on a green plane at the working scale, so that a network learns what is not a vessel."""

import cv2
import numpy as np
from numpy.random import RandomState

from retina_monai.imaging.camera import log_uniform, smooth_noise


def add_lesions(plane: np.ndarray, vessels: np.ndarray, random: RandomState) -> np.ndarray:
    """Add one kind of lesion. `vessels` is the label, from 0 to 1."""
    draw = (_haemorrhages, _exudates, _choroid, _edge)[random.choice(4, p=[0.35, 0.35, 0.15, 0.15])]
    return plane * draw(vessels, random)


def _blobs(random: RandomState, shape: tuple[int, ...], grain: float, cut: float) -> np.ndarray:
    """Ragged blobs in clusters, from 0 to 1."""
    noise = smooth_noise(random, shape, grain) + random.uniform(0.1, 0.4) * smooth_noise(random, shape, grain / 3 + 1)
    noise += 0.7 * smooth_noise(random, shape, 64)
    return cv2.GaussianBlur(np.clip((noise - cut) * log_uniform(random, 1, 6), 0, 1), None, random.uniform(0.6, 1.5))


def _haemorrhages(vessels: np.ndarray, random: RandomState) -> np.ndarray:
    blobs = _blobs(random, vessels.shape, log_uniform(random, 7, 36), random.uniform(1.1, 2.2))
    return 1 - log_uniform(random, 0.08, 0.45) * blobs * (1 - 0.6 * vessels)


def _exudates(vessels: np.ndarray, random: RandomState) -> np.ndarray:
    """Bright spots, between which the retina shows as dark lanes. Vessels run over them."""
    blobs = _blobs(random, vessels.shape, log_uniform(random, 4, 24), random.uniform(0, 1.6))
    return 1 + log_uniform(random, 0.08, 0.7) * blobs * (1 - vessels)


def _choroid(vessels: np.ndarray, random: RandomState) -> np.ndarray:
    """The bright, winding bands of deeper vessels that show through a pale retina."""
    bands = np.exp(-((smooth_noise(random, vessels.shape, random.uniform(14, 36)) / random.uniform(0.3, 0.7)) ** 2))
    return 1 + log_uniform(random, 0.03, 0.2) * cv2.GaussianBlur(bands, None, 1.5) * (1 - vessels)


def _edge(vessels: np.ndarray, random: RandomState) -> np.ndarray:
    """The border of a scar, a shadow or a reflection: dark on one side only."""
    side = np.tanh(smooth_noise(random, vessels.shape, 90) * log_uniform(random, 4, 40))
    return 1 + random.uniform(0.05, 0.3) * side
