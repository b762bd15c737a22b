"""What a model found in a photograph."""

from dataclasses import dataclass, field

import numpy as np

from retina_monai.core.case import Point
from retina_monai.core.field import FieldOfView
from retina_monai.core.findings import Findings

VESSELS, ARTERIES, VEINS, DISC = LAYERS = ("vessels", "arteries", "veins", "disc")

Layers = dict[str, np.ndarray]  # boolean masks by name, in the image's own rows and columns


@dataclass(frozen=True, kw_only=True)
class Prediction:
    layers: Layers
    points: dict[str, Point] = field(default_factory=dict)  # those that were found, such as the fovea
    findings: Findings = field(default_factory=Findings)
    field: FieldOfView
