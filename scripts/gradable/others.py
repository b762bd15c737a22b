"""Pictures that are no ordinary fundus photographs, however good they are."""

from functools import cache

import cv2
import numpy as np
import skimage.data
from numpy.random import RandomState

from retina_monai.imaging.camera import log_uniform, smooth_noise
from retina_monai.io.picture import as_rgb
from scripts.gradable import painting as paint

# Of those that scikit-image carries, these are in the public domain.
SCENES = ("astronaut", "brick", "camera", "chelsea", "coffee", "grass", "gravel", "rocket", "text", "hubble_deep_field")


def wide_field(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    """The photograph's detail shrinks into the middle, and its mirror images, less the disc, fill the periphery."""
    side, edge = round(log_uniform(random, 800, 1100)), len(rgb) // 6
    retina = rgb[edge:-edge, edge:-edge]
    middle = paint.resized(retina, side * random.uniform(0.22, 0.37)).astype(np.float32) + 4
    detail = (middle / cv2.GaussianBlur(middle, None, side / 70)) ** random.uniform(0.8, 1.8)
    before = (side - len(detail)) // 2
    periphery = detail.clip(max=random.uniform(1.03, 1.15)) ** random.uniform(0.5, 1.1)
    gain = cv2.copyMakeBorder(periphery, *[before, side - len(detail) - before] * 2, cv2.BORDER_REFLECT)
    gain[before : before + len(detail), before : before + len(detail)] = detail
    light = paint.resized(cv2.GaussianBlur(paint.resized(retina, 24), None, 4), side, cv2.INTER_LINEAR)
    whole = cv2.multiply(light, gain, dtype=cv2.CV_8U)
    whole = paint.lit(whole, 1 - random.uniform(0, 0.7) * np.hypot(paint.X, paint.Y).clip(0, 1) ** 2)
    if random.rand() < 0.6:  # so wide a view often takes in an eyelid
        eyelid = paint.region(random, random.uniform(0.05, 0.35), 0.25)
        whole = paint.mixed(whole, random.uniform(0, 120) * random.uniform(0.5, 1, 3), eyelid)
    return cv2.GaussianBlur(whole, None, side * log_uniform(random, 0.0002, 0.0008))


def angiogram(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    """Its likeness: bright vessels on grey."""
    grey = cv2.merge([255 - rgb[..., 1]] * 3)
    gain = log_uniform(random, 0.8, 4)
    return paint.toned(grey, gain, lift=random.uniform(50, 170) - gain * paint.usual_colour(grey))


def false_colour(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    """A negative, or red and blue swapped."""
    redder = paint.toned(rgb, np.array([1, 0.9, random.uniform(0.4, 0.7)]))
    return 255 - redder if random.rand() < 0.4 else cv2.cvtColor(redder, cv2.COLOR_RGB2BGR)


@cache
def _scene(name: str) -> np.ndarray:
    return as_rgb(getattr(skimage.data, name)())


def not_retina(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    """A scene, a blank, a texture or a drawing, half of them in the photograph's colours."""
    side, kind = round(log_uniform(random, 250, 900)), random.rand()
    if kind < 0.5:
        scene = _scene(random.choice(SCENES))
        size = int(min(scene.shape[:2]) * random.uniform(0.5, 1))
        top, left = (random.randint(length - size + 1) for length in scene.shape[:2])
        picture = paint.resized(np.rot90(scene[top : top + size, left : left + size], random.randint(4)), side, 2)
    elif kind < 0.6:
        blank = np.full((side, side, 3), random.choice([0, 255, random.randint(256)]), np.uint8)
        return paint.grainy(blank, random, random.choice([0, 0, 1, 3]))
    elif kind < 0.85:
        grains = [log_uniform(random, 1, 12) * 2**octave for octave in range(random.randint(1, 5))]
        texture = sum(smooth_noise(random, (side, side), grain) for grain in grains) / len(grains) ** 0.5
        texture = 2 * np.abs(texture) - 1.6 if random.rand() < 0.4 else texture  # a web of dark lines
        picture = as_rgb(cv2.convertScaleAbs(texture, None, log_uniform(random, 15, 70), 128))
    else:
        picture = np.full((side, side, 3), random.choice([255, 255, 128, 0]), np.uint8)
        for _ in range(random.randint(10, 80)):
            start, end = random.randint(side, size=(2, 2)).tolist()
            colour = random.randint(256, size=3).tolist()
            cv2.putText(picture, str(random.rand()), start, 0, log_uniform(random, 0.5, 3), colour, 2)
            if random.rand() < 0.3:
                cv2.rectangle(picture, start, end, colour, random.choice([cv2.FILLED, 2, 5]))
    picture = paint.toned(picture, gain := log_uniform(random, 0.25, 1), lift=(1 - gain) * random.uniform(60, 200))
    if random.rand() < 0.5:
        grey = as_rgb(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))
        return paint.toned(grey, paint.usual_colour(rgb) / np.maximum(paint.usual_colour(grey), 30))
    return picture


OTHERS = {"wide field": wide_field, "angiogram": angiogram, "false colour": false_colour, "not a retina": not_retina}
