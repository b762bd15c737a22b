"""Synthetic thin vessels. Observers miss many of the real ones; these have exact labels."""

import cv2
import numpy as np
from numpy.random import RandomState

from retina_monai.imaging.camera import log_uniform, smooth_noise

FINENESS, SUBPIXEL_BITS = 2, 4


def add_thin_vessels(plane: np.ndarray, vessels: np.ndarray, random: RandomState) -> tuple[np.ndarray, np.ndarray]:
    """Grow one to three faint branches from the labelled vessels. Returns the plane and its new 0..1 label."""
    roots = np.argwhere(vessels > 0.9)[:, ::-1]
    if not len(roots):
        return plane, vessels
    shade, label = np.zeros_like(vessels), vessels
    for _ in range(random.randint(1, 4)):
        branch = _branch(roots[random.randint(len(roots))], plane.shape, random)
        blurred = cv2.GaussianBlur(branch, None, random.uniform(0.6, 1.2))
        shade, label = np.maximum(shade, blurred * log_uniform(random, 0.03, 0.12)), np.maximum(label, branch)
    return plane * (1 - shade * (1 - vessels) * (1 + 0.3 * smooth_noise(random, plane.shape, 12))), label


def _branch(root: np.ndarray, shape: tuple[int, ...], random: RandomState) -> np.ndarray:
    """How much of each pixel a winding line covers."""
    turns = np.convolve(random.randn(random.randint(16, 49)), np.ones(5) / 5, "valid") * random.uniform(0.1, 0.5)
    headings = random.uniform(0, 2 * np.pi) + np.cumsum(turns)
    points = root + np.cumsum(3 * np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
    canvas = np.zeros([FINENESS * side for side in shape], np.uint8)
    fixed_point = (points * FINENESS * 2**SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(canvas, [fixed_point], False, 255, random.randint(2, 6), shift=SUBPIXEL_BITS)
    return cv2.resize(canvas, shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
