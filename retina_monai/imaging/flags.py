"""When a photograph's mask is not to be trusted. The limits were set on the training splits of six public sets."""

from dataclasses import replace

import cv2
import numpy as np

from retina_monai.core.field import FIELD_MM, FieldOfView
from retina_monai.core.findings import Findings
from retina_monai.imaging.geometry import Geometry
from retina_monai.imaging.quality import COLUMNS, describe

LEAST = {"sharpness": 0.55, "contrast": 0.02, "usable_area": 0.67}
WIDEST_FIELD_MM = 21  # about 70 degrees
MASK_DIAMETER_PX = 1024
NO_RIM = {"no_rim": "no round rim was found, as in a crop or a wide-field image, so the scale is a guess"}


def assess(rgb: np.ndarray, fov: FieldOfView, exposure_factor: float = 1) -> Findings:
    seen, flags = describe(rgb, fov, exposure_factor), dict[str, str]()
    values = {name: round(getattr(seen, name), 4) for name in COLUMNS}
    if not fov.is_scale_known:
        flags |= NO_RIM
    if seen.usable_area < 0.05:
        return Findings(values, flags | {"no_retina": "the image shows next to no detail"})
    poor = [f"{name} is {values[name]:.3g} (under {least})" for name, least in LEAST.items() if values[name] < least]
    if poor:
        flags["poor_quality"] = " and ".join(poor)
    if seen.blue_over_red > 1.2:
        flags["unsupported"] = "it is more blue than red, as a negative or an array in BGR order is"
    elif seen.dark_over_bright < 0.9 and not poor:
        flags["unsupported"] = "its detail is bright rather than dark, as an angiogram's is"
    elif seen.contrast > 0.35 or seen.sharpness > 1.25:
        flags["unsupported"] = "its detail is too harsh for a fundus photograph"
    return Findings(values, flags)


def check_result(quality: Findings, mask: np.ndarray, fov: FieldOfView, um_per_px: float | None) -> Findings:
    """Add what the picture alone can't tell."""
    if quality.flags.keys() - {"no_rim"}:
        return quality
    return replace(quality, flags=quality.flags | (_doubt_field(fov, um_per_px) or _doubt_vessels(mask, fov)))


def _doubt_field(fov: FieldOfView, um_per_px: float | None) -> dict[str, str]:
    """A field wider than any eye's has a wrong scale instead, which measuring reports."""
    if um_per_px and WIDEST_FIELD_MM < (field_mm := um_per_px * fov.diameter / 1000) <= FIELD_MM[1]:
        return {"unsupported": f"a field of {field_mm:.0f} mm is wider than those that the models learned from"}
    return {}


def _doubt_vessels(mask: np.ndarray, fov: FieldOfView) -> dict[str, str]:
    box = Geometry.around(fov, mask.shape, MASK_DIAMETER_PX)
    inside = mask[box.rows, box.columns].view(np.uint8)
    vessels = cv2.resize(inside, box.working_shape[::-1], interpolation=cv2.INTER_NEAREST)
    area = cv2.countNonZero(vessels)
    if area < 0.01 * cv2.contourArea(box.working_field().outline.astype(np.float32)):
        return {"no_retina": "next to no vessels were found"}
    if cv2.countNonZero(cv2.erode(vessels, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))) < 0.05 * area:
        return {"unsupported": "every vessel is very thin for the field, as in a wide-field image"}
    return {}
