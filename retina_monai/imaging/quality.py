"""How good a photograph is, in numbers that owe nothing to the vessels found in it."""

from dataclasses import dataclass

import numpy as np

from retina_monai.imaging.geometry import Geometry

COLUMNS = ("exposure",)


@dataclass(frozen=True)
class Quality:
    values: dict[str, float | None]
    flags: dict[str, str]  # a stable code, and what it means for this photograph


def assess(rgb: np.ndarray, plane: np.ndarray, geometry: Geometry) -> Quality:
    inside = plane[::4, ::4][geometry.working_fov()[::4, ::4] > 0]
    flags = {}
    if not geometry.fov.is_scale_known:
        flags["no_rim"] = "no round rim was found, so the scale is a guess; give fov_diameter_px for a crop"
    return Quality({"exposure": float(np.median(inside)) / 255}, flags)
