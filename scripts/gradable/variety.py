"""Other eyes and cameras, made from the few that may be learned from. None of this is damage."""

import cv2
import numpy as np
from numpy.random import RandomState

from retina_monai.imaging.camera import log_uniform, smooth_noise
from scripts.gradable import painting as paint


def another_photograph(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    size = min(len(rgb), log_uniform(random, 560, 1700))
    if random.rand() < 0.35:  # a field of 30 or 35 degrees
        side = int(len(rgb) * random.uniform(0.55, 0.85))
        top, left = ((len(rgb) - side) * random.uniform(0.25, 0.75, 2)).astype(int)
        rgb = rgb[top : top + side, left : left + side]
    rgb = paint.resized(rgb, size, cv2.INTER_CUBIC if size > len(rgb) else cv2.INTER_AREA)
    rgb = cv2.flip(rgb, random.randint(-1, 2))
    if random.rand() < 0.35:
        rgb = diseased(rgb, random)
    return another_camera(rgb, random) if random.rand() < 0.75 else rgb


def diseased(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    """Exudates, drusen, scars, haemorrhages or a pale retina's choroid, in greater number than the sets have."""
    shape = (384, 384)
    for _ in range(random.randint(1, 3)):
        grain = log_uniform(random, 2, 14)
        height = smooth_noise(random, shape, grain) + 0.3 * smooth_noise(random, shape, 1 + grain / 3)
        spots = np.clip((height + 0.9 * smooth_noise(random, shape, 70) - random.uniform(1.3, 2.6)) * 2, 0, 1)
        bands = np.exp(-((smooth_noise(random, shape, random.uniform(6, 12)) / 0.5) ** 2))
        where, change = [
            (spots, [0.4, 1, 0.3]),
            (spots, [0.5, 1.1, 1.6]),
            (spots, [-0.25, -0.45, -0.3]),
            (bands * paint.resized(paint.region(random, 0.5, 0.4), 384, cv2.INTER_LINEAR), [0.25, 0.06, 0]),
        ][random.randint(4)]
        rgb = paint.lit(rgb, 1 + random.uniform(0.4, 1.1) * where[..., None] * np.array(change))
    return rgb


def with_plaques(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    """Hard exudates at their worst: rings and plaques of yellow or white that cover the vessels."""
    shape = (384, 384)
    height = smooth_noise(random, shape, random.uniform(14, 40)) + random.uniform(0.3, 0.8) * smooth_noise(
        random, shape, 3
    )
    height -= 1.5 * paint.resized(np.hypot(paint.X, paint.Y), 384, cv2.INTER_LINEAR) ** 2
    cover = ((height - np.quantile(height, random.uniform(0.92, 0.99))) * random.uniform(1, 4)).clip(0, 0.9)
    colour = np.minimum(paint.usual_colour(rgb) * [1.3, random.uniform(1.5, 2.6), log_uniform(random, 0.7, 3)], 250)
    return paint.mixed(rgb, colour, cv2.GaussianBlur(cover, None, random.uniform(0.3, 1.2)))


def another_camera(rgb: np.ndarray, random: RandomState) -> np.ndarray:
    if random.rand() < 0.5:  # uneven light, and a tinted periphery
        rgb = paint.lit(rgb, np.exp(random.uniform(0, 0.2) * smooth_noise(random, paint.X.shape, 40)))
        tint = paint.usual_colour(rgb).mean() * random.uniform(0.6, 1.4, 3)
        rgb = paint.mixed(rgb, tint, random.uniform(0, 0.45) * paint.region(random, 0.3, 0.3))
    if random.rand() < 0.35:  # the light falls off towards the rim, and more on one side
        away = np.hypot(paint.X - random.uniform(-0.3, 0.3), paint.Y - random.uniform(-0.3, 0.3))
        rgb = paint.lit(rgb, np.exp(-random.uniform(0.2, 1.1) * away**2))
    if random.rand() < 0.6:  # sensors' colours overlap more or less
        red_over_green = np.divide(*paint.usual_colour(rgb)[:2])
        leak = random.uniform(-0.15, 0.85) * np.array([[-1, red_over_green, 0], [0, 0, 0], [0, 0.5, -0.5]])
        rgb = cv2.transform(rgb, np.eye(3) + leak)
    gamma = log_uniform(random, 0.7, 1.7) * np.exp(random.uniform(-0.2, 0.2, 3))
    green = log_uniform(random, 35, 160)
    colour = np.minimum(green * np.array([log_uniform(random, 0.95, 3), 1, random.uniform(0.05, 1)]), 235)
    rgb = paint.toned(rgb, colour / 255 / (np.maximum(paint.usual_colour(rgb), 8) / 255) ** gamma, gamma)
    if random.rand() < 0.15:  # a camera that sets black too high, and so gives deep colours
        black = random.uniform(0.3, 0.7) * paint.usual_colour(rgb)[1]
        rgb = paint.toned(rgb, gain := random.uniform(1, 1.3), lift=-gain * black)
    if random.rand() < 0.2:
        amount = random.uniform(0.3, 1.5)
        rgb = cv2.addWeighted(rgb, 1 + amount, cv2.GaussianBlur(rgb, None, random.uniform(1, 3)), -amount, 0)
    if random.rand() < 0.5:
        rgb = paint.grainy(rgb, random, log_uniform(random, 0.5, 3))
    if random.rand() < 0.12:  # red-free
        rgb = cv2.merge([rgb[..., 1]] * 3)
    return paint.jpeg(rgb, random.uniform(75, 96)) if random.rand() < 0.3 else rgb
