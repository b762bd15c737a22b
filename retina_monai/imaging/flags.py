"""When a photograph's mask is not to be trusted."""

import cv2
import numpy as np

from retina_monai.core.field import FIELD_MM, FieldOfView
from retina_monai.core.findings import Findings
from retina_monai.imaging.cells import Cells
from retina_monai.imaging.gradability import CAUSES, Judgement, judge
from retina_monai.imaging.quality import CAUSE, FIGURES, GRADABLE, describe, lit_area
from retina_monai.imaging.signs import read_signs
from retina_monai.imaging.view import View

LEAST_GRADABLE = 0.5
LEAST_LIT = 2 / 3
GREY_DOUBT = 8  # divides a grey picture's odds, as some cameras' red passes for the green of others
LEAST_DENSITY = 0.01
WIDEST_FIELD_MM = 21  # about 70 degrees
NO_RIM = {"no_rim": "no round rim was found, as in a crop or a wide-field image, so the scale is a guess"}


def assess(rgb: np.ndarray, fov: FieldOfView, exposure_factor: float = 1) -> Findings:
    """What the picture alone tells, whichever model segments it."""
    cells = Cells.of(view := View.of(rgb, fov))
    figures = describe(view, cells, exposure_factor) if cells.is_in.any() else dict.fromkeys(FIGURES, 0.0)
    gradable, cause = _judged(rgb, view, cells)
    values = {name: round(value, 4) for name, value in (figures | {GRADABLE: gradable}).items()}
    found = Findings({**values, CAUSE: None}, {} if fov.is_scale_known else dict(NO_RIM))
    return found if values[GRADABLE] >= LEAST_GRADABLE else found | ungradable(cause, values[GRADABLE])


def _judged(rgb: np.ndarray, view: View, cells: Cells) -> Judgement:
    """The learned judgement, unless more is known."""
    if not cells.is_in.any() or np.ptp(cells.brightness[cells.is_in]) < 1:  # a mere sliver, or blank
        return Judgement(0.0, "not a retina")
    gradable, cause = judge(read_signs(rgb, view, cells))
    if gradable >= LEAST_GRADABLE and lit_area(view, cells) < LEAST_LIT:
        return Judgement(0.0, "hidden")
    if np.ptp(cells.colour[cells.is_in], axis=1).mean() < 1:
        cause = "one channel" if gradable >= LEAST_GRADABLE else cause
        gradable /= gradable + GREY_DOUBT * (1 - gradable)
    return Judgement(gradable, cause)


def ungradable(cause: str, gradable: float = 0.0, words: str = "") -> Findings:
    """`words` replace the cause's own, where more is known."""
    return Findings({GRADABLE: gradable, CAUSE: cause}, {CAUSES[cause].flag: words or CAUSES[cause].words})


def check_result(quality: Findings, mask: np.ndarray, fov: FieldOfView, um_per_px: float | None) -> Findings:
    """Add what the picture alone can't tell."""
    if quality.flags.keys() - {"no_rim"}:
        return quality
    # A field wider than any eye's has a wrong scale instead, which measuring reports.
    if um_per_px and WIDEST_FIELD_MM < (field_mm := um_per_px * fov.diameter / 1000) <= FIELD_MM[1]:
        words = f"a field of {field_mm:.0f} mm is wider than those that the models learned from"
        return quality | ungradable("wide field", words=words)
    if np.count_nonzero(mask) < LEAST_DENSITY * cv2.contourArea(fov.outline.astype(np.float32)):
        return quality | Findings(flags={"no_retina": "next to no vessels were found"})
    return quality
