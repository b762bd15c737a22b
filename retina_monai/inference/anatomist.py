"""From a photograph and its vessel mask to arteries, veins, the disc and the fovea."""

from dataclasses import replace

import cv2
import numpy as np

from retina_monai.anatomy.division import apply_kinds
from retina_monai.core.field import FieldOfView
from retina_monai.core.findings import Findings
from retina_monai.core.prediction import ARTERIES, DISC, VEINS, Prediction
from retina_monai.imaging.colour import is_grey
from retina_monai.inference.pipeline import Pipeline
from retina_monai.io.picture import Picture

GREY = "the photograph is grey or of one tint, so arteries can't be told well from veins"


class Anatomist(Pipeline):
    """Its `restore` leaves the `anatomy` at the working scale, which is all that training needs."""

    def __call__(self, picture: Picture, field: FieldOfView, vessels: np.ndarray) -> Prediction:
        """`vessels` is a boolean mask on the picture's pixels. Together, the arteries and veins are that mask."""
        item = self.predict({"picture": picture, "field": field, "vessel_mask": vessels})
        found, geometry = item["anatomy"], item["geometry"]
        box = geometry.rows, geometry.columns
        kinds, disc = np.zeros(geometry.shape, np.uint8), np.zeros(geometry.shape, bool)
        cv2.resize(found.division.kinds, geometry.box_shape[::-1], kinds[box], interpolation=cv2.INTER_NEAREST_EXACT)
        arteries, veins = apply_kinds(vessels, kinds)
        if found.disc:
            disc = replace(found.disc, points=geometry.points_to_file(found.disc.points)).mask(geometry.shape)
            if found.disc.seen < 1:
                disc &= field.mask(geometry.shape)
        points = {} if found.fovea is None else {"fovea": tuple(geometry.points_to_file(found.fovea).tolist())}
        findings = Findings(
            values={"eye_found": found.side} if found.side else {},
            flags={"grey": GREY} if is_grey(picture.pixels, field) else {},
            notes=found.reasons,
        )
        layers = {ARTERIES: arteries, VEINS: veins, DISC: disc}
        return Prediction(layers=layers, points=points, findings=findings, field=field)
