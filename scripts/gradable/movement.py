"""The label: how far a copy's measurements lie from those of the good photograph."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from retina_monai.inference.segmentation import Segmentation
from retina_monai.measure import measure_vessels

REGIONS = 8  # along each side of the frame
REGIONAL_WEIGHT = 0.6  # as a region's density is less steady than the whole field's
FAR = 0.2  # beyond it the label is certain, so the slow width is not measured


@dataclass(frozen=True)
class Measured:
    result: Segmentation

    @cached_property
    def density(self) -> float:
        return np.count_nonzero(self.result.mask) / np.count_nonzero(self.result.fov)

    @cached_property
    def width(self) -> float:
        return measure_vessels(self.result.mask, fov=self.result.fov).values["large_vessel_width_fov"] or 0

    @cached_property
    def regions(self) -> np.ndarray:
        """The density in each, which shows losses and gains that cancel out in the whole."""
        return cv2.resize(self.result.mask.astype(np.float32), (REGIONS, REGIONS), interpolation=cv2.INTER_AREA)

    def moved_from(self, good: "Measured") -> float:
        """The largest change, as a share."""
        regional = REGIONAL_WEIGHT * np.abs(self.regions - good.regions).sum() / good.regions.sum()
        moved = max(abs(self.density / good.density - 1), float(regional))
        return moved if moved > FAR else max(moved, abs(self.width / good.width - 1))
