"""A good photograph and its spoilt copies, drawn from a seed."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import RandomState

from retina_monai.core.field import FieldOfView
from retina_monai.imaging.camera import log_uniform
from retina_monai.imaging.fov import find_fov
from retina_monai.io.photograph import read_photograph
from scripts.gradable import painting as paint
from scripts.gradable.damage import DAMAGE, LASHES, Damage, cataract, veil
from scripts.gradable.others import OTHERS
from scripts.gradable.variety import another_camera, another_photograph, diseased

MOST_PX = 1150
GOOD = "good"


@dataclass(frozen=True)
class Copy:
    pixels: np.ndarray
    kind: str
    causes: tuple[str, ...] = ()
    fov_diameter_px: float | None = None  # as a user gives it for a crop

    def field(self) -> FieldOfView:
        found = find_fov(self.pixels)
        return replace(found, diameter=self.fov_diameter_px, is_scale_known=True) if self.fov_diameter_px else found


@dataclass(frozen=True)
class Original:
    """A photograph and its field's mask, in a square that the field's circle just fills."""

    rgb: np.ndarray
    field: np.ndarray

    @classmethod
    def read(cls, path: Path) -> "Original":
        rgb = read_photograph(path).pixels
        fov = find_fov(rgb)
        centre, _ = cv2.minEnclosingCircle(fov.outline.astype(np.float32))
        move = np.column_stack([np.eye(2), np.rint(fov.diameter / 2 - np.array(centre))])
        side = round(fov.diameter)
        rgb, field = (
            paint.resized(cv2.warpAffine(image, move, (side, side), flags=cv2.INTER_NEAREST), min(side, MOST_PX))
            for image in (rgb, fov.mask(rgb.shape).view(np.uint8))
        )
        return cls(rgb, cv2.erode(field & field[::-1], None, iterations=len(field) // 200))


class Sitting:
    """One eye before one camera. All its copies are framed alike, so their masks can be compared."""

    def __init__(self, original: Original, random: RandomState) -> None:
        self.random = random
        rgb = another_photograph(original.rgb, random) if random.rand() < 0.8 else original.rgb
        self.field = paint.resized(original.field, len(rgb), cv2.INTER_NEAREST)
        self.rgb = paint.within(rgb, self.field)
        self.is_crop = random.rand() < 0.05
        blank_rows = np.mean(~self.field.any(axis=1)) / 2 * (random.rand() < 0.8)
        cut = random.uniform(0, 0.1, 2) * (random.rand() < 0.25)  # by a frame that is smaller than the field
        self.margins = [random.uniform(0.16, 0.28)] * 2 if self.is_crop else np.maximum(cut, [blank_rows, 0]).tolist()

    def good(self) -> Copy:
        return self._framed(self.rgb, GOOD)

    def damaged(self) -> Copy:
        """In one way, or now and then in two."""
        odds, count = np.array([damage.frequency for damage in DAMAGE]), 1 + (self.random.rand() < 0.2)
        chosen = [DAMAGE[n] for n in self.random.choice(len(odds), count, replace=False, p=odds / odds.sum())]
        pixels = self.rgb
        for damage in sorted(chosen, key=lambda damage: not damage.is_optical):
            pixels = self._spoilt(pixels, damage)
        return self._framed(pixels, "+".join(d.apply.__name__ for d in chosen), *(d.cause for d in chosen))

    def lashed(self) -> Copy:
        return self._framed(self._spoilt(self.rgb, LASHES), "lashes", LASHES.cause)

    def _spoilt(self, pixels: np.ndarray, damage: Damage) -> np.ndarray:
        random, pixels = self.random, damage.apply(pixels, self.random)
        if not damage.is_optical:
            return pixels
        if random.rand() < 0.5:  # the sensor's noise and the camera's JPEG come after
            pixels = paint.grainy(pixels, random, log_uniform(random, 0.4, 2))
            pixels = paint.jpeg(pixels, random.uniform(75, 96)) if random.rand() < 0.5 else pixels
        return paint.within(pixels, self.field)

    def _framed(self, pixels: np.ndarray, kind: str, *causes: str) -> Copy:
        side = len(pixels)
        top, left = (int(margin * side) for margin in self.margins)
        return Copy(pixels[top : side - top, left : side - left].copy(), kind, causes, side if self.is_crop else None)


def other_picture(original: Original, random: RandomState) -> Copy:
    kind = str(random.choice(list(OTHERS), p=[0.45, 0.1, 0.07, 0.38]))
    pixels, causes = OTHERS[kind](original.rgb, random), [kind]
    if kind == "wide field":  # such eyes are ill, and their photographs poor, as often as others
        pixels = diseased(pixels, random) if random.rand() < 0.35 else pixels
        pixels = another_camera(pixels, random) if random.rand() < 0.7 else pixels
        if random.rand() < 0.35:
            damage, cause = (cataract, "hazy") if random.rand() < 0.5 else (veil, "hidden")
            pixels, causes = damage(pixels, random), [kind, cause]
        pixels = paint.jpeg(pixels, random.uniform(65, 95)) if random.rand() < 0.5 else pixels
    if kind != "not a retina" or random.rand() < 0.6:
        pixels = paint.within(pixels, paint.circle(len(pixels)))
    return Copy(pixels, kind, tuple(causes))
