"""The label: how far a copy's measurements lie from those of the good photograph."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_monai.inference.segmentation import Segmentation
from retina_monai.measure import measure_vessels

REGIONS = 8  # along each side of the frame
REGIONAL_WEIGHT = 0.6  # as a region's density is less steady than the whole field's


@dataclass(frozen=True)
class Measured:
    density: float
    width: float
    regions: np.ndarray  # the density in each, which shows losses and gains that cancel out in the whole

    @classmethod
    def of(cls, result: Segmentation) -> "Measured":
        values = measure_vessels(result.mask, fov=result.fov).values
        regions = cv2.resize(result.mask.astype(np.float32), (REGIONS, REGIONS), interpolation=cv2.INTER_AREA)
        return cls(values["vessel_density"] or 0, values["large_vessel_width_fov"] or 0, regions)

    def moved_from(self, good: "Measured") -> float:
        """The largest change, as a share."""
        regional = REGIONAL_WEIGHT * np.abs(self.regions - good.regions).sum() / good.regions.sum()
        return max(abs(self.density / good.density - 1), abs(self.width / good.width - 1), float(regional))
