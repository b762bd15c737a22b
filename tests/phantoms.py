"""Drawn fundus photographs, whose field of view and vessels are known exactly."""

import csv

import cv2
import numpy as np
from PIL import Image


def disc(shape, centre, radius):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.hypot(rows + 0.5 - centre[0], columns + 0.5 - centre[1]) <= radius


def phantom(seed=0, shape=(400, 480)):
    """An RGB photograph and its vessel mask. The field is 0.95 of the shorter side across."""
    random = np.random.default_rng(seed)
    centre, radius = np.array(shape) / 2, 0.475 * min(shape)
    drawn = np.zeros(shape, np.uint8)
    for heading in np.linspace(0, 2 * np.pi, 14, endpoint=False):
        headings = heading + np.cumsum(random.normal(0, 0.09, 40))
        points = centre[::-1] + np.cumsum(np.column_stack([np.cos(headings), np.sin(headings)]) * radius / 32, axis=0)
        cv2.polylines(drawn, [points[3:].astype(np.int32)], False, 1, round(radius * random.uniform(0.008, 0.02)))
    fov = disc(shape, centre, radius)
    shade = 1 - cv2.GaussianBlur(drawn.astype(np.float32), None, radius / 300)[..., None] * [0.1, 0.3, 0.1]
    light = 1 + 0.06 * cv2.resize(random.normal(size=(5, 5)), shape[::-1], interpolation=cv2.INTER_CUBIC)[..., None]
    rgb = np.array([190, 100, 45]) * shade * light + random.normal(0, 1, (*shape, 3))
    return (np.clip(rgb, 0, 255) * fov[..., None]).astype(np.uint8), (drawn > 0) & fov


def save(path, array, **options):
    """Write with Pillow, which the product does not write with."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array.astype(np.uint8) * 255 if array.dtype == bool else array).save(path, **options)
    return path


def labelled_folder(folder, count=4):
    for seed in range(count):
        photograph, vessels = phantom(seed)
        save(folder / f"images/eye{seed}.png", photograph)
        save(folder / f"labels/eye{seed}.png", vessels)
    return folder


def load_mask(path):
    return np.asarray(Image.open(path).convert("L")) > 127


def read_rows(table):
    with table.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def dice(a, b):
    return 2 * np.count_nonzero(a & b) / (np.count_nonzero(a) + np.count_nonzero(b))
