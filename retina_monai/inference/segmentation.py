"""What was found in one photograph, as the Python call returns it."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from retina_monai.anatomy.landmarks import describe_landmarks, with_reasons
from retina_monai.core.case import Point
from retina_monai.core.columns import Row
from retina_monai.core.field import FieldMask
from retina_monai.core.findings import Findings
from retina_monai.core.prediction import ARTERIES, DISC, VEINS, VESSELS, Prediction
from retina_monai.io.optics import doubt_scale, header_scale
from retina_monai.io.overlay import draw_overlay
from retina_monai.io.picture import Picture
from retina_monai.io.saving import save_layers
from retina_monai.measure import Measurements, check_scale, measure_eye

SHOWN_PX = 800  # the longer side of the picture in a notebook


@dataclass(frozen=True, kw_only=True, repr=False)
class Segmentation(Prediction):
    """Its arrays are in the image's own rows and columns. The anatomy is None unless it was asked for."""

    picture: Picture
    um_per_px: float | None
    scores: np.ndarray  # bytes that index `levels`
    levels: np.ndarray
    landmarks: Row | None = None  # the columns of the disc, the fovea and the eye's side
    source: Path | None = None  # the photograph's file

    @property
    def mask(self) -> np.ndarray:
        return self.layers[VESSELS]

    @property
    def arteries(self) -> np.ndarray | None:
        return self.layers.get(ARTERIES)

    @property
    def veins(self) -> np.ndarray | None:
        return self.layers.get(VEINS)

    @property
    def disc(self) -> np.ndarray | None:
        return self.layers.get(DISC)

    @property
    def fovea(self) -> Point | None:
        return self.points.get("fovea")

    @property
    def quality(self) -> Findings:
        return self.findings

    @cached_property
    def probability(self) -> np.ndarray:
        return self.levels[self.scores]

    @cached_property
    def fov(self) -> np.ndarray:
        return FieldMask.of(self.field, self.mask.shape)

    def measure(self) -> Measurements:
        """Its `note` also has whatever would flag the photograph's row."""
        if self.um_per_px is not None:
            check_scale(self.um_per_px, self.field.diameter)
        pixels = self.picture.pixels
        found = measure_eye(self.layers, field=self.field, fovea=self.fovea, pixels=pixels, um_per_px=self.um_per_px)
        doubt = doubt_scale(self.field, is_given=self.um_per_px not in (None, header_scale(self.picture, self.field)))
        return Measurements(found.findings.values, (self.findings | found.findings | doubt).message)

    def overlay(self) -> np.ndarray:
        """The photograph as 8-bit RGB, with all that was found drawn on it."""
        return cv2.cvtColor(draw_overlay(self.picture.pixels, self), cv2.COLOR_BGR2RGB)

    def save(self, path: str | os.PathLike[str]) -> list[Path]:
        """Write the masks as the command does, and return their files.

        Args:
            path: A folder, in which they are named after the photograph. Or the vessel mask's file, which ends in
                .png, .nii.gz, .nrrd or .dcm; the other masks go beside it.
        """
        return save_layers(self.layers, self.picture, Path(path), self.source)

    def __repr__(self) -> str:
        name, (rows, columns) = self.source.name if self.source else "an array", self.mask.shape
        status = f"flagged ({' '.join(self.findings.flags)})" if self.findings.flags else "ok"
        found = [name for name, mask in self.layers.items() if mask.any()] + list(self.points)
        return f"<Segmentation of {name}, {columns} x {rows} px, {status}: {', '.join(found) or 'nothing found'}>"

    def _repr_png_(self) -> bytes:
        """What Jupyter shows."""
        scale = min(1, SHOWN_PX / max(self.mask.shape))
        size = [max(1, round(side * scale)) for side in self.mask.shape[::-1]]
        small = cv2.resize(draw_overlay(self.picture.pixels, self), size, interpolation=cv2.INTER_AREA)
        return cv2.imencode(".png", small)[1].tobytes()

    def with_anatomy(self, found: Prediction) -> "Segmentation":
        landmarks = describe_landmarks(found.layers[DISC], found.points.get("fovea"), self.field)
        landmarks = found.findings | with_reasons(landmarks, found.findings)
        findings = self.findings | replace(landmarks, values={})
        layers = self.layers | found.layers
        return replace(self, layers=layers, points=found.points, findings=findings, landmarks=landmarks.values)
