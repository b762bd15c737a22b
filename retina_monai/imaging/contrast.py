"""Colours in units of the vessels' own contrast. On any camera, an artery is paler than the veins near it."""

import cv2
import numpy as np

from retina_monai.imaging.intensity import BLOCK

LEAST_CONTRAST = 0.012  # keeps a colour in which vessels hardly show from being blown up into noise
DARK = 4  # grey levels, added before dividing
BRIGHTNESS_GAIN = 5
LIMIT = 5


def vessel_contrast(image: np.ndarray, vessels: np.ndarray, fov: np.ndarray, *, near: float, far: float) -> np.ndarray:
    """Four planes from 8-bit RGB of shape (3, rows, columns) and a vessel mask from 0 to 255.

    Three are each colour's difference from the retina within `near` pixels, in units that make the vessels within
    `far` pixels about -1. The last is the retina's own brightness against that within `far`, for disc and fovea.
    """
    height, width = fov.shape

    def blocks(plane: np.ndarray, weight: np.ndarray) -> np.ndarray:
        product = cv2.multiply(plane, weight, dtype=cv2.CV_32F)
        whole = cv2.copyMakeBorder(product, 0, -height % BLOCK, 0, -width % BLOCK, cv2.BORDER_CONSTANT)
        for _ in range(2):
            whole = cv2.resize(whole, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return whole

    def window(sums: np.ndarray, sigma: float) -> np.ndarray:
        return cv2.GaussianBlur(sums, None, sigma / BLOCK, borderType=cv2.BORDER_CONSTANT)

    def enlarge(plane: np.ndarray) -> np.ndarray:
        return cv2.resize(plane, None, fx=BLOCK, fy=BLOCK)[:height, :width]

    vessels = vessels * fov
    beside = (~cv2.dilate(vessels, None) | 1) * fov  # never quite 0, or a wide vessel would have no retina near it
    beside_sums, vessel_sums = blocks(fov, beside), blocks(fov, vessels)
    near_weight, vessel_weight = window(beside_sums, near) + 1e-6, window(vessel_sums, far) + 0.25
    planes, retinas = np.empty((4, height, width), np.float32), []
    for colour, plane in zip(image, planes[:3], strict=True):
        retinas.append(retina := window(blocks(colour, beside), near) / near_weight)
        depth = (retina * vessel_sums - blocks(colour, vessels)) / (retina + DARK)
        contrast = np.maximum(window(depth, far) / vessel_weight, 0) + LEAST_CONTRAST
        np.multiply(colour - enlarge(retina), enlarge(1 / contrast / (retina + DARK)), out=plane)
    light, inside = np.log(0.3 * retinas[0] + retinas[1] + DARK), blocks(fov, fov)
    planes[3] = enlarge(BRIGHTNESS_GAIN * (light - window(light * inside, far) / (window(inside, far) + 1e-6)))
    return np.multiply(planes.clip(-LIMIT, LIMIT, out=planes), fov, out=planes)
