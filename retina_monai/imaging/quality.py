"""How good a photograph is, in numbers that owe nothing to the vessels found in it."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_monai.core.columns import Column
from retina_monai.core.field import FieldOfView, fill_outline
from retina_monai.imaging.geometry import Geometry

COLUMNS = {
    "sharpness": Column("ratio", "The depth of fine dark detail over that of detail twice as coarse."),
    "contrast": Column("fraction", "The depth of vessel-sized dark detail, as a share of the local brightness."),
    "exposure": Column("fraction", "The field's median brightness, from 0 to 1, the white of the file's depth."),
    "usable_area": Column("fraction", "The share of the field that is neither black nor burnt out, and shows detail."),
}
DIAMETER_PX = 512  # the lengths below are at this scale
SIGMAS = (0.7, 1.4, 2.8, 5.6)
NEIGHBOURHOOD_PX = 21
DARK, BURNT = 8, 250


@dataclass(frozen=True)
class Appearance:
    """The `COLUMNS`, and two ratios that tell a colour fundus photograph from other pictures."""

    sharpness: float = 0
    contrast: float = 0
    exposure: float = 0
    usable_area: float = 0
    dark_over_bright: float = 1
    blue_over_red: float = 0


def describe(rgb: np.ndarray, fov: FieldOfView, exposure_factor: float = 1) -> Appearance:
    """From differences of Gaussians, in which a vessel is a dark line.

    Args:
        exposure_factor: undoes the stretch that brought a deeper file to 8 bits.
    """
    geometry = Geometry.around(fov, rgb.shape, DIAMETER_PX)
    rows, columns = geometry.working_shape
    twice = cv2.resize(rgb[geometry.rows, geometry.columns], (2 * columns, 2 * rows))
    grey = cv2.resize(cv2.cvtColor(twice, cv2.COLOR_RGB2GRAY), (columns, rows), interpolation=cv2.INTER_AREA)
    # Away from the rim, which is the strongest edge of all. Every other pixel is enough for the statistics.
    inner = cv2.erode(geometry.working_fov(), _square(NEIGHBOURHOOD_PX), borderValue=0)[::2, ::2] > 0
    if not inner.any():
        return Appearance()
    plane = grey.astype(np.float32)
    finest, fine, coarse, light = (cv2.GaussianBlur(plane, None, sigma)[::2, ::2] for sigma in SIGMAS)
    brightness, dark_detail = light[inner], light - fine

    def depth(detail: np.ndarray, percentile: int) -> float:
        shares, place = detail[inner] / (brightness + 4), (len(brightness) - 1) * percentile // 100
        return max(float(np.partition(shares, place)[place]), 1e-6)

    has_detail = cv2.dilate(dark_detail, _square(NEIGHBOURHOOD_PX // 2 + 1))[inner] > 1
    contrast = depth(dark_detail, 98)
    red, _, blue, _ = cv2.mean(np.ascontiguousarray(twice[::16, ::16]), np.uint8(inner[::4, ::4]))
    return Appearance(
        sharpness=depth(fine - finest, 95) / depth(coarse - fine, 95),
        contrast=contrast,
        exposure=min(1, exposure_factor * float(np.median(brightness)) / 255),
        usable_area=float(np.mean(has_detail & (brightness > DARK) & (brightness < BURNT))) * _share_seen(geometry),
        dark_over_bright=contrast / depth(-dark_detail, 98),
        blue_over_red=blue / max(red, 1),
    )


def _square(side: int) -> np.ndarray:
    return np.ones((side, side), np.uint8)


def _share_seen(geometry: Geometry) -> float:
    """Of the circle's part in the frame. What lies in total darkness is not in the field of view's outline."""
    if not geometry.fov.is_scale_known:
        return 1
    scale = 200 / max(geometry.shape) * geometry.fov.factors
    outline, shape = geometry.fov.outline * scale, tuple(max(1, round(side)) for side in geometry.shape * scale[::-1])
    centre, radius = cv2.minEnclosingCircle(outline.astype(np.float32))
    circle = cv2.circle(np.zeros(shape, np.uint8), np.int32(centre), int(radius), 1, cv2.FILLED)
    return min(1, cv2.countNonZero(fill_outline(outline, shape)) / max(1, cv2.countNonZero(circle)))
