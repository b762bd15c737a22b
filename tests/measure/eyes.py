"""Eyes of known figures: masks drawn from their equations, and photographs rendered from their physics."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from retina_monai.core.field import FieldOfView
from tests.measure.shapes import heading

SIZE, CENTRE, DISC = 1000, 500.3 + 499.8j, 140
ARTERIES, VEINS = (12, 7, 10.5, 6, 9, 8, 4), (16, 9, 14, 7.5, 12, 10, 4.5)


def field(centre=CENTRE, diameter=SIZE):
    rim = centre + diameter / 2 * np.exp(2j * np.pi * np.arange(360) / 360)
    return FieldOfView(np.column_stack([rim.real, rim.imag]), diameter, True)


def distances(corners, reach, size=SIZE, fine=1):
    """The rows and columns within reach of a path, and their distances from it, with `fine` samples to a pixel."""
    corners = np.asarray(corners)
    along = np.append(0, abs(np.diff(corners)).cumsum())
    path = np.interp(np.arange(0, along[-1], 0.25), along, corners)
    near = np.zeros((size * fine, size * fine), np.uint8)
    points = (fine * np.column_stack([corners.real, corners.imag])).astype(np.int32)
    rows, columns = np.nonzero(cv2.polylines(near, [points], False, 1, int(fine * (2 * reach + 4))).view(bool))
    found = KDTree(np.column_stack([path.real, path.imag])).query((np.column_stack([columns, rows]) + 0.5) / fine)[0]
    return rows, columns, found


def draw(vessels, size=SIZE):
    """A mask of (corners, width) pairs."""
    mask = np.zeros((size, size), bool)
    for corners, width in vessels:
        rows, columns, distance = distances(corners, width / 2, size)
        mask[rows, columns] |= distance < width / 2
    return mask


def render(vessels, *, blur, reflex, absorption=0.7, noise=3, size=SIZE):
    """Cylinders that absorb by Beer's law, with a reflex of that share of their depth."""
    dark = np.zeros((2 * size, 2 * size), np.float32)
    for corners, width in vessels:
        rows, columns, distance = distances(corners, width / 2, size, fine=2)
        off = distance / (width / 2)
        depth = np.expm1(-absorption * np.sqrt((1 - off**2).clip(min=0))) / np.expm1(-absorption)
        dark[rows, columns] = np.maximum(dark[rows, columns], depth - reflex * np.exp(-8 * off**2))
    dark = cv2.resize(cv2.GaussianBlur(dark, None, 2 * blur), (size, size), interpolation=cv2.INTER_AREA)
    light = np.linspace(100, 140, size) * (1 - 0.35 * dark) + np.random.default_rng(0).normal(0, noise, dark.shape)
    return (light[..., None] * [1.6, 1, 0.5]).round().astype(np.uint8)


def ray(degrees, start=0.3, stop=3.2, centre=CENTRE):
    """From and to so many disc diameters from the disc's centre."""
    return centre + DISC * np.array([start, stop]) * heading(degrees)


def spokes(widths, degrees, centre=CENTRE):
    return [(ray(degrees + 360 * i / len(widths), centre=centre), width) for i, width in enumerate(widths)]


def fork(degrees, at, turns, widths, length=200):
    """A trunk from the disc, and its branches."""
    trunk = ray(degrees, stop=at)
    branches = [trunk[1] + np.array([0, length]) * heading(degrees + turn) for turn in turns]
    return list(zip([trunk, *branches], widths, strict=True))


def wave(degrees, amplitude, period, length=800):
    x = np.linspace(-length / 2, length / 2, 801)
    return CENTRE + (x + 1j * amplitude * np.sin(2 * np.pi * x / period)) * heading(degrees)


def disc(centre=CENTRE):
    return abs(np.arange(SIZE) + 0.5 + 1j * (np.arange(SIZE)[:, None] + 0.5) - centre) < DISC / 2


def layers(arteries, veins, centre=CENTRE):
    return {"arteries": draw(arteries), "veins": draw(veins), "disc": disc(centre)}
