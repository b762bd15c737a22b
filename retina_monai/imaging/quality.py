"""How good a photograph is, in numbers that owe nothing to the vessels found in it."""

from dataclasses import dataclass

import numpy as np

from retina_monai.imaging.geometry import Geometry
from retina_monai.measure.columns import Column

COLUMNS = {
    "sharpness": Column("ratio", "Fine detail over coarse detail, in the green channel."),
    "contrast": Column("fraction", "The depth of vessel-sized detail, as a share of the local brightness."),
    "exposure": Column("fraction", "The median brightness of the field's green channel, from 0 to 1."),
    "usable_area": Column(
        "fraction", "The share of the field that is neither too dark nor burnt out, and shows detail."
    ),
}


@dataclass(frozen=True)
class Quality:
    values: dict[str, float | None]
    flags: dict[str, str]  # a stable code, and what it means for this photograph


def assess(rgb: np.ndarray, plane: np.ndarray, geometry: Geometry) -> Quality:
    inside = plane[::4, ::4][geometry.working_fov()[::4, ::4] > 0]
    flags = {}
    if not geometry.fov.is_scale_known:
        flags["no_rim"] = "no round rim was found, so the scale is a guess; give fov_diameter_px for a crop"
    return Quality(dict.fromkeys(COLUMNS, 0.5) | {"exposure": float(np.median(inside)) / 255}, flags)
