"""Shapes of known size, drawn from their equations: OpenCV's thick lines are wider than asked."""

import cv2
import numpy as np


def _plane(size):
    """Each pixel as a complex number, with an origin near the centre but off the pixel grid."""
    axis = np.arange(size, dtype=np.float32) - size / 2
    return (axis + 0.31) + 1j * (axis[:, None] + 0.17)


def heading(degrees):
    return complex(np.exp(1j * np.radians(degrees)))


def disc(size, diameter):
    return abs(_plane(size)) < diameter / 2


def line(size, start, stop, width, *, blunt=False):
    length = abs(stop - start)
    z = (_plane(size) - start) * (length / (stop - start))
    if blunt:
        return (abs(z.imag) < width / 2) & (z.real > 0) & (z.real < length)
    return abs(z - z.real.clip(0, length)) < width / 2


def straight(size, degrees, length, width, *, blunt=False):
    tip = length / 2 * heading(degrees)
    return line(size, -tip, tip, width, blunt=blunt)


def arc(size, degrees, radius, sweep, width):
    z = _plane(size) / heading(degrees)
    half = float(np.radians(sweep)) / 2
    return abs(z - radius * np.exp(1j * np.angle(z).clip(-half, half))) < width / 2


def binary_tree(size, degrees, levels):
    """A trunk that forks `levels` times, and its length."""
    mask, total = np.zeros((size, size), bool), 0
    branches = [(-0.4 * size * heading(degrees), 0.28 * size * heading(degrees))]
    for level in range(levels + 1):
        for start, step in branches:
            mask |= line(size, start, start + step, 0.014 * size * 0.75**level)
            total += abs(step)
        branches = [(start + step, 0.62 * step * heading(turn)) for start, step in branches for turn in (-35, 35)]
    return mask, total


def _polylines(size, paths, degrees):
    mask = np.zeros((size, size), np.uint8)
    points = np.asarray(paths) * heading(degrees) + size / 2 * (1 + 1j)
    cv2.polylines(mask, np.stack([points.real, points.imag], axis=-1).round().astype(np.int32), False, 1)
    return mask > 0


def koch_curve(size, degrees):
    points = np.array([-0.45, 0.45], complex) * size
    for _ in range(5):
        corners = points[:-1, None] + np.diff(points)[:, None] * np.array([0, 1, 1 + heading(60), 2]) / 3
        points = np.append(corners, points[-1])
    return _polylines(size, [points], degrees)


def sierpinski_triangle(size, degrees):
    corners = 0.49 * size * np.array([heading(angle) for angle in (90, 210, 330, 90)])
    triangles = corners[None]
    for _ in range(6):
        triangles = np.concatenate([(triangles + corner) / 2 for corner in corners[:3]])
    return _polylines(size, triangles, degrees)
