"""What spoils a photograph, from harmless to ruinous. Each function takes a square 8-bit RGB image."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import RandomState

from retina_monai.imaging.camera import log_uniform, smooth_noise
from scripts.gradable import painting as paint


def gaussian_blur(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    most = 0.012 if random.rand() < 0.25 else 0.004
    return cv2.GaussianBlur(rgb, None, len(rgb) * log_uniform(random, 0.001, most))


def defocus(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    kernel = paint.resized(paint.circle(64).astype(np.float32), 1 + len(rgb) * log_uniform(random, 0.004, 0.025))
    return cv2.filter2D(rgb, -1, kernel / kernel.sum())


def motion(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    reach, angle = 1 + int(len(rgb) * log_uniform(random, 0.002, 0.016)), random.uniform(0, np.pi)
    step = reach * np.array([np.cos(angle), np.sin(angle)])
    ends = np.rint([reach - step, reach + step]).astype(int).tolist()
    kernel = cv2.line(np.zeros((2 * reach + 1,) * 2, np.float32), *ends, 1)
    return cv2.filter2D(rgb, -1, kernel / kernel.sum())


def ghost(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    """The eye jumped during the exposure."""
    shift = np.rint(len(rgb) * random.uniform(-0.015, 0.015, 2)).astype(int)
    share = random.uniform(0.25, 0.5)
    return cv2.addWeighted(rgb, 1 - share, np.roll(rgb, tuple(shift), (0, 1)), share, 0)


def partial_blur(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    blurred = cv2.GaussianBlur(rgb, None, len(rgb) * log_uniform(random, 0.003, 0.01))
    return paint.mixed(rgb, blurred, paint.region(random, random.uniform(0.2, 0.8), 0.2))


def haze(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    veil = paint.usual_colour(rgb) if random.rand() < 0.6 else random.uniform(0.4, 1.1) * np.array([200, 170, 140])
    share = 1 - log_uniform(random, 0.06, 0.8)
    return paint.toned(rgb, 1 - share, lift=share * veil)


def cataract(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    """Light is scattered far and near, and the lens takes the blue."""
    glow = paint.resized(cv2.GaussianBlur(paint.resized(rgb, 96), None, random.uniform(1, 5)), len(rgb), 1)
    near = cv2.GaussianBlur(rgb, None, len(rgb) * log_uniform(random, 0.0005, 0.003))
    share = 1 - log_uniform(random, 0.08, 0.7) * (1 - random.uniform(0, 0.7) * paint.region(random, 0.5, 0.4))
    return paint.toned(
        paint.mixed(near, glow, share), log_uniform(random, 0.5, 1.1) * random.uniform(0.6, 1) ** np.arange(3)
    )


def underexposure(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    gain = log_uniform(random, 0.02, 0.5)
    if random.rand() < 0.3:
        return paint.toned(rgb, gain) if random.rand() < 0.6 else paint.toned(rgb, gamma=random.uniform(1.2, 4))
    uneven = paint.lit(rgb, gain * (1 + random.uniform(0, 2) * paint.region(random, random.uniform(0.1, 0.5), 0.3)))
    stray_light = random.uniform(0, 14) * random.uniform(0.4, 1.2, 3)
    return paint.grainy(paint.toned(uneven, lift=stray_light), random, log_uniform(random, 0.4, 3))


def small_pupil(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    """So little light comes back that the camera's own shows: a crescent at the rim, and dust on the lens."""
    light = 1 + random.uniform(0, 3) * paint.region(random, random.uniform(0.05, 0.4), 0.4)
    dim = cataract(rgb, random) if random.rand() < 0.5 else rgb
    dim = paint.lit(dim, light * log_uniform(random, 3, 25) / max(paint.usual_colour(dim)[1], 8))
    angle = random.uniform(0, 2 * np.pi)
    crescent = (np.hypot(paint.X - 0.3 * np.cos(angle), paint.Y - 0.3 * np.sin(angle)) / 1.3) ** random.uniform(6, 16)
    dim = paint.mixed(dim, random.uniform(100, 200, 3), random.uniform(0, 0.7) * crescent + random.uniform(0, 0.07))
    dim = paint.mixed(dim, np.full(3, 150), random.uniform(0, 0.4) * _spots(random, 4))
    return paint.grainy(dim, random, log_uniform(random, 0.7, 3))


def overexposure(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    return paint.toned(rgb, log_uniform(random, 140, 420) / max(paint.usual_colour(rgb)[1], 20))


def noise(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    return paint.grainy(rgb, random, log_uniform(random, 2, 35))


def speckle(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    """Dead and hot pixels."""
    spoilt, count = rgb.copy(), int(len(rgb) ** 2 * log_uniform(random, 0.002, 0.1))
    spoilt[*random.randint(len(rgb), size=(2, count))] = 255 * random.randint(2, size=(count, 1))
    return spoilt


def banding(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    bands = smooth_noise(random, (512, 1), log_uniform(random, 1, 6))
    return paint.lit(rgb, np.rot90(1 + log_uniform(random, 0.015, 0.15) * bands, random.randint(2)))


def enhanced(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    """Contrast raised by an editor, and the noise with it."""
    if random.rand() < 0.5:
        return cv2.merge([cv2.createCLAHE(log_uniform(random, 2, 12)).apply(plane) for plane in cv2.split(rgb)])
    amount = log_uniform(random, 1, 6)
    return cv2.addWeighted(rgb, 1 + amount, cv2.GaussianBlur(rgb, None, random.uniform(1, 4)), -amount, 0)


def jpeg(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    """It may have been cropped or resized since, which moves the blocks."""
    shift = random.randint(8) * (random.rand() < 0.3)
    quality = log_uniform(random, 5, 30) if random.rand() < 0.7 else random.uniform(30, 85)
    spoilt = np.roll(paint.jpeg(np.roll(rgb, (shift, shift), (0, 1)), quality), (-shift, -shift), (0, 1))
    return (
        paint.resized(spoilt, len(rgb) * random.uniform(0.7, 1.2), cv2.INTER_CUBIC) if random.rand() < 0.2 else spoilt
    )


def webp(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    return paint.encoded(rgb, ".webp", cv2.IMWRITE_WEBP_QUALITY, log_uniform(random, 2, 70))


def few_levels(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    step = round(log_uniform(random, 4, 32))
    return rgb // step * step


def few_pixels(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    side = min(len(rgb), log_uniform(random, 40, 200) if random.rand() < 0.15 else log_uniform(random, 170, 620))
    return paint.resized(rgb, side, random.choice([cv2.INTER_AREA, cv2.INTER_AREA, cv2.INTER_LINEAR]))


def enlarged(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    small = paint.resized(rgb, log_uniform(random, 130, 450))
    return paint.resized(small, len(rgb), random.choice([cv2.INTER_LINEAR, cv2.INTER_CUBIC]))


def shadow(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    where = paint.region(random, random.uniform(0.08, 0.65), log_uniform(random, 0.03, 0.4))
    shaded = paint.lit(rgb, 1 - min(1, random.uniform(0.7, 1.2)) * where)
    if random.rand() < 0.4:
        return shaded
    shaded = paint.mixed(
        paint.toned(shaded, lift=random.uniform(0, 22)), np.full(3, 150), _spots(random, 4) * random.rand()
    )
    return paint.grainy(shaded, random, log_uniform(random, 1, 5))


def blackout(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    """So black that it is taken for the field's surround."""
    return paint.lit(rgb, 1 - paint.region(random, random.uniform(0.05, 0.6), 0.01))


def veil(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    """An eyelid, a reflection, or blood in the vitreous."""
    colours = np.array([[255, 250, 240], [170, 210, 190], [200, 140, 100], [50, 15, 10], paint.usual_colour(rgb)])
    where = paint.region(random, random.uniform(0.05, 0.65), log_uniform(random, 0.02, 0.3))
    return paint.mixed(rgb, colours[random.randint(5)] * random.uniform(0.8, 1.1, 3), random.uniform(0.8, 1.2) * where)


def lashes(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    side, along = 512, np.linspace(0, 1, 8)
    shade, reach, spread = np.zeros((side, side), np.float32), random.uniform(0.2, 0.6), random.uniform(0.15, 0.42)
    width, fan, curl = log_uniform(random, 0.004, 0.018), random.uniform(-0.2, 0.5), random.uniform(0, 0.08)
    for root in np.linspace(-spread, spread, random.randint(4, 28)):
        x = 0.5 + root + (fan * root + random.normal(0, 0.04)) * along + random.normal(0, curl) * along**2
        points = side * np.column_stack([x, along * reach * random.uniform(0.6, 1)])
        cv2.polylines(shade, [points.astype(np.int32)], False, random.uniform(0.8, 1), round(side * width))
    shade = cv2.GaussianBlur(shade, None, side * log_uniform(random, 0.0015, 0.008))
    shade = np.rot90(shade, random.choice(4, p=[0.5, 0.1, 0.3, 0.1]))
    return paint.lit(rgb, 1 - random.uniform(0.2, 0.75) * shade)


def dust(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    """Specks and smears on the lens, bright or dark."""
    return paint.mixed(rgb, np.full(3, random.choice([0, 120, 220])), _spots(random, 14))


def _spots(random: RandomState, most_radius: float) -> np.ndarray:
    spots = np.zeros((256, 256), np.float32)
    for _ in range(random.randint(3, 50)):
        radius = round(log_uniform(random, 1, most_radius))
        cv2.circle(spots, random.randint(256, size=2).tolist(), radius, random.uniform(0.1, 0.7), cv2.FILLED)
    return cv2.GaussianBlur(spots, None, random.uniform(0.5, 2))


def marks(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    """Writing and lines, burnt in."""
    marked, colour = rgb.copy(), [int(random.choice([0, 0, 255]))] * 3
    for _ in range(round(log_uniform(random, 2, 25))):
        start, end = random.randint(len(rgb), size=(2, 2)).tolist()
        cv2.putText(marked, str(random.rand()), start, 0, len(rgb) / 1000, colour, 2)
        cv2.line(marked, start, end, colour, random.randint(1, 4))
    return marked


def one_channel(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    """Saved as grey, or in its own colour."""
    channel = random.choice(3, p=[0.75, 0.1, 0.15])
    grey = cv2.merge([rgb[..., channel]] * 3)
    return grey if channel == 2 or random.rand() < 0.8 else paint.toned(grey, np.eye(3)[channel])


class Damage(NamedTuple):
    apply: Callable[[np.ndarray, RandomState], np.ndarray]
    cause: str
    frequency: float
    is_optical: bool = True  # it happens before the camera's rim and sensor


LASHES = Damage(lashes, "hidden", 3)
DAMAGE = [
    Damage(gaussian_blur, "blurred", 6),
    Damage(defocus, "blurred", 1),
    Damage(motion, "blurred", 1.5),
    Damage(ghost, "blurred", 0.5),
    Damage(partial_blur, "blurred", 1),
    Damage(enlarged, "blurred", 1, False),
    Damage(haze, "hazy", 2),
    Damage(cataract, "hazy", 2),
    Damage(underexposure, "dark", 3),
    Damage(small_pupil, "dark", 1.5),
    Damage(overexposure, "overexposed", 1),
    Damage(noise, "noisy", 1.5),
    Damage(speckle, "noisy", 0.4, False),
    Damage(banding, "noisy", 0.4),
    Damage(enhanced, "noisy", 0.8),
    Damage(jpeg, "compressed", 4, False),
    Damage(webp, "compressed", 0.5, False),
    Damage(few_levels, "compressed", 0.5, False),
    Damage(few_pixels, "low resolution", 3.5, False),
    Damage(shadow, "hidden", 3),
    Damage(blackout, "hidden", 1.2, False),
    Damage(veil, "hidden", 2),
    LASHES,
    Damage(dust, "hidden", 0.5),
    Damage(marks, "hidden", 0.4, False),
    Damage(one_channel, "one channel", 4, False),
]
