"""How good a photograph is, in numbers that owe nothing to the vessels found in it."""

import cv2
import numpy as np

from retina_monai.core.columns import Column
from retina_monai.imaging.cells import Cells
from retina_monai.imaging.view import View

GRADABLE, CAUSE = "gradable", "ungradable_cause"
FIGURES = {
    "sharpness": Column("ratio", "The depth of fine dark detail over that of detail twice as coarse."),
    "contrast": Column("fraction", "The depth of vessel-sized dark detail, as a share of the local brightness."),
    "exposure": Column("fraction", "The field's median brightness, from 0 to 1, the white of the file's depth."),
    "usable_area": Column("fraction", "The share of the field in which lines such as vessels can be made out."),
    GRADABLE: Column("fraction", "How likely it is that density and width are those that a good photograph gives."),
}
COLUMNS = FIGURES | {CAUSE: Column("", "What is most likely wrong with the photograph, where it is not gradable.")}

BLACK, BURNT = 8, 250
SHADE = 0.3  # of the brightness nearby
# What makes a line: its energy beyond that of noise, both as a share of the brightness and in grey levels.
LEAST_ENERGY, LEAST_SQUARED_LEVELS = 5e-5, 0.4
NOISE_COHERENCE = 0.45  # the share of its energy that noise has in one direction, by chance
LEAST_CELLS = 3  # that a line runs through
MOST_SKEW = 0.7  # beyond it the detail is bright, as dust is
NEARBY = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))  # cells


def describe(view: View, cells: Cells, exposure_factor: float = 1) -> dict[str, float]:
    """The `FIGURES` but `gradable`, from differences of Gaussians, in which a vessel is a dark line.

    Args:
        exposure_factor: undoes the stretch that brought a deeper file to 8 bits.
    """
    plane = view.grey.astype(np.float32)
    # Every other pixel is enough for the statistics, and for blurring further, to sigmas of 2.8 and 5.6 px in all.
    finest, fine = (cv2.GaussianBlur(plane, (side, side), sigma)[::2, ::2] for side, sigma in ((5, 0.7), (11, 1.4)))
    coarse = cv2.GaussianBlur(fine, (9, 9), np.sqrt(1.4**2 - 0.7**2))
    light = cv2.GaussianBlur(coarse, (17, 17), np.sqrt(2.8**2 - 1.4**2))
    inner = view.inner[::2, ::2] > 0

    def depth(detail: np.ndarray, percentile: int) -> float:
        return max(_percentile((detail / (light + 4))[inner], percentile), 1e-6)

    return {
        "sharpness": depth(fine - finest, 95) / depth(coarse - fine, 95),
        "contrast": depth(light - fine, 98),
        "exposure": min(1, exposure_factor * _percentile(light[inner], 50) / 255),
        "usable_area": usable_area(view, cells),
    }


def usable_area(view: View, cells: Cells) -> float:
    """The cells that are lit, and near a dark line. Noise has no direction, and dust is bright and has no length."""
    octave, brightness = cells.octaves[2], cells.brightness
    energy = octave.lines - NOISE_COHERENCE * octave.energy
    has_line = (energy > LEAST_ENERGY) & (energy * (brightness + 4) ** 2 > LEAST_SQUARED_LEVELS)
    lines = (has_line & (cells.skews[1] < MOST_SKEW) & (cells.share == 1)).view(np.uint8)
    lines = lines & (cv2.boxFilter(lines, -1, (5, 5), normalize=False, borderType=cv2.BORDER_CONSTANT) >= LEAST_CELLS)
    return lit_area(view, cells, cv2.dilate(lines, NEARBY) > 0)


def lit_area(view: View, cells: Cells, among: np.ndarray | bool = True) -> float:
    """The share of the field that is neither black, in deep shade, nor burnt out."""
    brightness = cells.brightness
    is_lit = (brightness > np.maximum(BLACK, SHADE * cv2.dilate(brightness, NEARBY))) & (brightness < BURNT)
    return float(np.mean((is_lit & among)[cells.is_in])) * view.share_seen


def _percentile(values: np.ndarray, percentile: int) -> float:
    place = (len(values) - 1) * percentile // 100
    return float(np.partition(values, place)[place])
