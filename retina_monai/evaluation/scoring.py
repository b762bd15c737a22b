"""One photograph, reduced to counts and measurements."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from retina_monai.core.case import Case
from retina_monai.core.columns import Row
from retina_monai.core.field import FieldOfView
from retina_monai.core.prediction import VESSELS
from retina_monai.datasets.labels import read_vessels
from retina_monai.errors import InputError, unburied
from retina_monai.evaluation.maps import read_prediction
from retina_monai.evaluation.predictions import PredictionFiles
from retina_monai.imaging.fov import find_fov
from retina_monai.io.labels import read_label, read_mask
from retina_monai.io.optics import header_scale
from retina_monai.io.photograph import read_photograph
from retina_monai.measure import measure_eye
from retina_monai.metrics import Traced, count_overlap, count_scores
from retina_monai.report.evaluation import encode_difference
from retina_monai.store.table import verdict

MOST_THREADS = 3  # scoring an 8-megapixel image takes about 200 MB
REGIONS = ("fov", "whole_image")
# Whose masks are scored against the labels.
PREDICTIONS, AGAINST, SECOND_OBSERVER = "predictions", "against", "second_observer"


@dataclass(frozen=True)
class Score:
    """The arrays have a row for each of `REGIONS`."""

    overlap: np.ndarray
    histogram: np.ndarray | None
    measured: Row
    measured_on_label: Row


def score_image(case: Case, predictions: dict[str, PredictionFiles], difference: Path) -> dict[str, Score]:
    """Score each prediction and the second observer, and draw the first prediction's errors."""
    reference = _Reference(case, predictions[PREDICTIONS].row)
    scores = {}
    for source, prediction in predictions.items():
        mask, levels = read_prediction(prediction, reference.region.shape)
        scores[source] = reference.score(mask, levels)
        if source == PREDICTIONS:
            difference.write_bytes(encode_difference(mask, reference.label.mask, reference.region))
        del mask, levels
    if case.second_label:
        with unburied(case.second_label):
            scores[SECOND_OBSERVER] = reference.score(read_label(case.second_label, reference.region), None)
    return scores


class _Reference:
    """What the data set says of a photograph."""

    def __init__(self, case: Case, row: Row) -> None:
        pixels, self.field, self.um_per_px = look_at(case, row)
        shape = pixels.shape[:2]
        with unburied(case.region or case.image):
            self.region = read_mask(case.region, shape) if case.region else self.field.mask(shape)
            if not self.region.any():
                raise InputError("the field of view is empty")
        self.label = Traced.of(read_vessels(case.labels, self.region))
        self.measured = self._measure(self.label.mask)

    def score(self, mask: np.ndarray, levels: np.ndarray | None) -> Score:
        found, regions = Traced.of(mask), (self.region, None)
        overlap = np.stack([count_overlap(found, self.label, region) for region in regions])
        histogram = None
        if levels is not None:
            histogram = np.stack([count_scores(levels, self.label.mask, region) for region in regions])
        return Score(overlap, histogram, self._measure(mask), self.measured)

    def _measure(self, mask: np.ndarray) -> Row:
        """Only where the label counts: IOSTAR's optic discs, for one, are not labelled."""
        return verdict(measure_eye({VESSELS: mask & self.region}, field=self.field, um_per_px=self.um_per_px).findings)


def look_at(case: Case, row: Row) -> tuple[np.ndarray, FieldOfView, Any]:
    """The photograph's pixels, field and scale. The data set's scale comes before the one given to `segment`."""
    with unburied(case.image):
        picture = read_photograph(case.image)
    field = find_fov(picture.pixels, picture.aspect)
    diameter = case.fov_diameter_px or row.get("fov_diameter_px") or field.diameter
    if diameter != field.diameter:
        field = replace(field, diameter=diameter, is_scale_known=True)
    return picture.pixels, field, case.um_per_px or row.get("um_per_px") or header_scale(picture, field)
