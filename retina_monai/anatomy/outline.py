"""A smooth, closed outline through the part of a disc's edge that can be seen."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_monai.core.field import FieldOfView

HARMONICS = np.arange(1, 6)
STIFFNESS = 2e-3 * (HARMONICS**2 - 1) ** 2 + 1e-6  # against bending, so that an unseen part is nearly a circle's
ANGLES = np.linspace(0, 2 * np.pi, 180, endpoint=False)
LEAST_POINTS, MOST_POINTS = 12, 400
RIM_MARGIN = 0.006  # of the field's diameter: an edge this close to the rim or the frame is theirs, not the disc's


@dataclass(frozen=True)
class Outline:
    points: np.ndarray  # (x, y)
    seen: float  # the share of it that lies in view

    @property
    def centre(self) -> np.ndarray:
        moments = cv2.moments(self.points.astype(np.float32))
        return np.array([moments["m10"], moments["m01"]]) / moments["m00"]

    @property
    def diameter(self) -> float:
        """Of the circle with the same area."""
        return 2 * float(np.sqrt(cv2.contourArea(self.points.astype(np.float32)) / np.pi))

    def mask(self, shape: tuple[int, ...]) -> np.ndarray:
        """The pixels whose centres lie inside. OpenCV's filling would add those that the outline only touches."""
        mask = np.zeros(shape[:2], bool)
        (left, top), (right, bottom) = (
            np.clip(corner, 0, shape[1::-1]).astype(int) for corner in (self.points.min(0), self.points.max(0) + 1)
        )
        centre = complex(*self.centre)
        spokes = self.points @ [1, 1j] - centre
        pixels = np.arange(left, right) + 0.5 + 1j * (np.arange(top, bottom)[:, None] + 0.5) - centre
        distance, box = abs(pixels), mask[top:bottom, left:right]
        box[:] = distance <= abs(spokes).max()
        ring = box & (distance > abs(spokes).min())  # only here does the angle matter
        box[ring] = distance[ring] <= np.interp(np.angle(pixels[ring]), np.angle(spokes), abs(spokes), period=2 * np.pi)
        return mask


def depth_in_field(points: np.ndarray, field: FieldOfView) -> np.ndarray:
    """How far (x, y) points lie inside the field's outline, as shares of its diameter; negative outside."""
    corners = cv2.convexHull(field.outline.astype(np.float32))[:, 0] @ [1, 1j]
    inwards = 1j * np.exp(1j * np.angle(np.roll(corners, -1) - corners))
    return (((points @ [1, 1j])[..., None] - corners) * inwards.conj()).real.min(axis=-1) / field.diameter


def fit_outline(edge: np.ndarray, field: FieldOfView) -> Outline | None:
    """The radius as a short Fourier series of the angle, fitted to (x, y) points. None if too few are in view."""
    edge = edge[:: len(edge) // MOST_POINTS | 1]  # odd, as opposite sides of the edge may come in turn
    edge = edge[depth_in_field(edge, field) > RIM_MARGIN]
    if len(edge) < LEAST_POINTS:
        return None
    circle = np.linalg.lstsq(np.column_stack([2 * edge, np.ones(len(edge))]), (edge**2).sum(axis=1))[0]
    spokes = (edge - circle[:2]) @ [1, 1j]
    terms = _terms(np.angle(spokes))
    bending = np.diag([0, *STIFFNESS, *STIFFNESS])
    series = np.linalg.solve(terms.T @ terms / len(edge) + bending, terms.T @ abs(spokes) / len(edge))
    radii = np.maximum(_terms(ANGLES) @ series, 0.5)
    points = circle[:2] + radii[:, None] * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
    return Outline(points, float(np.mean(depth_in_field(points, field) > 0)))


def _terms(angles: np.ndarray) -> np.ndarray:
    phases = angles[:, None] * HARMONICS
    return np.column_stack([np.ones(len(angles)), np.cos(phases), np.sin(phases)])
