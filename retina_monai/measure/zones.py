"""The optic disc as a circle, and the standard rings around it."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from retina_monai.core.prediction import Layers
from retina_monai.measure.tracing import UnmeasurableError

# In disc diameters from the disc's margin.
ZONE_B = (0.5, 1.0)
ZONE_C = (0.5, 2.0)
SAMPLES = 100  # at least, across the disc, where a zone's pixels are counted
DISC_SIZES = (0.02, 0.6)  # as shares of the field: from the widest photographs to a view of the disc alone


class Circle(NamedTuple):
    """Its centre is in the file's own pixels, from the top left corner. In an oval field, it is as oval."""

    x: float
    y: float
    radius: float


@dataclass(frozen=True)
class Disc:
    centre: complex
    diameter: float

    def distance(self, xy: np.ndarray) -> np.ndarray:
        """From the margin, in disc diameters; negative inside."""
        return abs(xy - self.centre) / self.diameter - 0.5

    def holds(self, zone: tuple[float, float], xy: np.ndarray) -> np.ndarray:
        distance = self.distance(xy)
        return (distance >= zone[0]) & (distance < zone[1])

    def circle(self, distance: float) -> Circle:
        return Circle(self.centre.real, self.centre.imag, (distance + 0.5) * self.diameter)

    def moved_to_file(self, factors: np.ndarray) -> "Disc":
        """From the restored shape of a field with those `factors`."""
        return Disc(complex(self.centre.real / factors[0], self.centre.imag / factors[1]), self.diameter)

    def scaled(self, scale: float) -> "Disc":
        return Disc(self.centre * scale, self.diameter * scale)


def find_disc(mask: np.ndarray, diameter_px: float) -> Disc:
    """The circle with the centre and area of the mask's largest piece, in a field `diameter_px` across."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not width:
        raise UnmeasurableError("no optic disc was found")
    if min(left, top) == 0 or left + width == mask.shape[1] or top + height == mask.shape[0]:
        raise UnmeasurableError("the frame cuts the optic disc, so its size is not known")
    _, _, stats, centres = cv2.connectedComponentsWithStats(
        mask[top : top + height, left : left + width].view(np.uint8)
    )
    largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    diameter = 2 * np.sqrt(stats[largest, cv2.CC_STAT_AREA] / np.pi)
    if not DISC_SIZES[0] < diameter / diameter_px < DISC_SIZES[1]:
        raise UnmeasurableError("what is marked as the optic disc is not of its size")
    return Disc(complex(*centres[largest] + (left + 0.5, top + 0.5)), float(diameter))


def coverage(masks: Layers, disc: Disc, zone: tuple[float, float]) -> dict[str, float]:
    """The share of a zone that each mask covers. None covers what lies outside the frame."""
    step, reach = max(1, int(disc.diameter / SAMPLES)), disc.circle(zone[1]).radius
    x, y = (np.arange(int(at - reach) - 1, int(at + reach) + 2, step) for at in (disc.centre.real, disc.centre.imag))
    squares = [
        ((axis + 0.5 - at) ** 2).astype(np.float32) for axis, at in ((x, disc.centre.real), (y, disc.centre.imag))
    ]
    distance = squares[0] + squares[1][:, None]
    ring = (distance >= disc.circle(zone[0]).radius ** 2) & (distance < reach**2)
    area, (height, width) = np.count_nonzero(ring), next(iter(masks.values())).shape
    rows, columns = (y >= 0) & (y < height), (x >= 0) & (x < width)
    window = tuple(slice(axis[0], axis[-1] + 1, step) for axis in (y[rows], x[columns]))
    ring = ring[rows][:, columns]
    return {name: np.count_nonzero(mask[window] & ring) / area for name, mask in masks.items()}
