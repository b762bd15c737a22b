"""The two scales of a photograph: its field's diameter, and micrometres on the retina."""

import cv2
import numpy as np

from retina_monai.core.field import FIELD_MM
from retina_monai.errors import InputError

# Where the field is unknown: what those fields give on 4,000 and on 400 pixels.
UM_PER_PX = (0.5, 100)


def check_scale(um_per_px: float, fov_diameter_px: float | None = None) -> None:
    """Raise `InputError` if the scale implies an impossible eye, as a DPI or a value in millimetres does."""
    if fov_diameter_px is None:
        if not UM_PER_PX[0] <= um_per_px <= UM_PER_PX[1]:
            raise InputError(
                f"A scale of {um_per_px:g} micrometres a pixel is outside the {UM_PER_PX[0]} to {UM_PER_PX[1]} "
                "that a photograph of a retina can have."
            )
    elif not FIELD_MM[0] <= (field_mm := um_per_px * fov_diameter_px / 1000) <= FIELD_MM[1]:
        raise InputError(
            f"A scale of {um_per_px:g} micrometres a pixel makes the field of view {field_mm:.4g} mm across, "
            f"outside the {FIELD_MM[0]} to {FIELD_MM[1]} mm that an eye allows."
        )


def enclosing_diameter(fov: np.ndarray) -> float:
    """The diameter of the least circle around a field, which cutting its top and bottom leaves unchanged."""
    outlines, _ = cv2.findContours(fov.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    _, radius = cv2.minEnclosingCircle(max(outlines, key=cv2.contourArea))
    return 2 * radius
