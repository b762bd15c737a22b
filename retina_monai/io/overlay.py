"""A photograph with what was found in it drawn on top."""

from collections.abc import Iterable

import cv2
import numpy as np

from retina_monai.core.case import Point
from retina_monai.core.field import SUBPIXEL_BITS
from retina_monai.core.prediction import ARTERIES, DISC, VEINS, VESSELS, Prediction

Circle = tuple[float, float, float]  # x, y and radius

# In OpenCV's order: blue, green, red. No retina is cyan.
CYAN, RED, BLUE, GREEN, WHITE, BLACK = (255, 255, 0), (0, 0, 255), (255, 90, 0), (0, 255, 0), (255,) * 3, (0,) * 3
TINT = 0.6
SATURATION = 0.35  # of the photograph under arteries, which are otherwise red on red
JPEG = [cv2.IMWRITE_JPEG_QUALITY, 88]
# At half the resolution, as is usual, colour would fade from the thin vessels.
FULL_COLOUR = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]


def encode_overlay(pixels: np.ndarray, prediction: Prediction, circles: Iterable[Circle] = ()) -> bytes:
    """`draw_overlay` as a JPEG."""
    is_divided = any(prediction.layers[kind].any() for kind in (ARTERIES, VEINS) if kind in prediction.layers)
    return cv2.imencode(".jpg", draw_overlay(pixels, prediction, circles), JPEG + FULL_COLOUR * is_divided)[1].tobytes()


def draw_overlay(pixels: np.ndarray, prediction: Prediction, circles: Iterable[Circle] = ()) -> np.ndarray:
    """The RGB `pixels` in OpenCV's order, with the field of view outlined.

    Vessels are cyan. Where they are told apart, arteries are red, veins blue and their crossings green. The disc is
    outlined, the fovea has a cross, and `circles` show the zones that were measured.
    """
    layers, overlay = prediction.layers, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    nothing, line = np.zeros(pixels.shape[:2], bool), 1 + max(pixels.shape[:2]) // 1500
    arteries, veins = layers.get(ARTERIES, nothing), layers.get(VEINS, nothing)
    is_divided = arteries.any() or veins.any()
    if is_divided:
        overlay = cv2.transform(overlay, SATURATION * np.eye(3) + (1 - SATURATION) * np.array([0.114, 0.587, 0.299]))
    tinted = cv2.transform(overlay, np.column_stack([(1 - TINT) * np.eye(3), TINT * np.array(CYAN)]))
    cv2.copyTo(tinted, layers.get(VESSELS, nothing).view(np.uint8), overlay)
    if is_divided:
        for mask, colour in ((arteries, RED), (veins, BLUE), (arteries & veins, GREEN)):
            overlay.reshape(-1, 3)[np.flatnonzero(mask)] = colour
    cv2.polylines(overlay, [prediction.field.outline.astype(np.int32)], True, WHITE, line)
    for x, y, radius in circles:
        centre, axes = _fixed(np.array([x, y]) - 0.5).tolist(), _fixed(radius / prediction.field.factors).tolist()
        cv2.ellipse(overlay, centre, axes, 0, 0, 360, WHITE, line, cv2.LINE_AA, SUBPIXEL_BITS)
    if DISC in layers:
        outlines, _ = cv2.findContours(layers[DISC].view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        _stroke(overlay, list(outlines), line)
    if fovea := prediction.points.get("fovea"):
        _stroke(overlay, _cross(fovea, prediction.field.diameter / 50), line)
    return overlay


def _cross(centre: Point, arm: float) -> list[np.ndarray]:
    return [np.array(centre) - 0.5 + [step, -step] for step in arm * np.eye(2)]


def _stroke(overlay: np.ndarray, paths: list[np.ndarray], line: int) -> None:
    """White edged with black, which shows on a bright disc as on a dark fovea."""
    for colour, width in ((BLACK, 3 * line + 1), (WHITE, line + 1)):
        cv2.polylines(overlay, [_fixed(path) for path in paths], True, colour, width, cv2.LINE_AA, SUBPIXEL_BITS)


def _fixed(lengths: np.ndarray) -> np.ndarray:
    return np.round(lengths * 2**SUBPIXEL_BITS).astype(np.int32)
