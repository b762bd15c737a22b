"""Everything that is measured in one photograph of an eye."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from retina_monai.core.case import Point
from retina_monai.core.columns import Row
from retina_monai.core.field import FieldOfView
from retina_monai.core.findings import Findings
from retina_monai.core.prediction import ARTERIES, DISC, VEINS, VESSELS, Layers
from retina_monai.errors import InputError
from retina_monai.measure.columns import COLUMNS
from retina_monai.measure.courses import Course, courses_of
from retina_monai.measure.dictionary import eye_columns
from retina_monai.measure.scale import check_scale
from retina_monai.measure.segment_table import segment_rows
from retina_monai.measure.survey import survey_eye
from retina_monai.measure.values import graph_findings
from retina_monai.measure.vessels import as_binary, measure_and_trace, plain
from retina_monai.measure.zones import ZONE_B, ZONE_C, Circle

IMPOSSIBLE_SCALE, NOT_MEASURED = "impossible_scale", "not_measured"
_NEED_NO_FIELD = [name for name in COLUMNS if name != "vessel_density" and not name.endswith(("_fov", "_um"))]


@dataclass(frozen=True)
class EyeMeasurements:
    findings: Findings  # a value or None for each of `eye_columns(layers)`, in that order
    segments: list[Row]  # by `SEGMENT_COLUMNS`
    zones: list[Circle]  # the inner edge of zones B and C, and the outer edge of each; none without a disc
    courses: Callable[[], list[Course]] = list  # gives where each of `segments` runs


def measure_eye(
    layers: Layers,
    *,
    field: FieldOfView | None,
    fovea: Point | None = None,
    pixels: np.ndarray | None = None,
    um_per_px: float | None = None,
) -> EyeMeasurements:
    """Measure an eye's masks, in the shape that makes the field round. Places are in the file's own pixels.

    Args:
        layers: Masks of one shape: `vessels`, and any of `arteries`, `veins` and `disc`. Without `vessels`, they are
            the arteries and veins together.
        field: The visible retina. Without it the frame stands in, and densities and the `_fov` columns are None.
        fovea: Its centre, for the angle between the arcades.
        pixels: The 8-bit RGB photograph, for widths. Without it they are the masks'.
        um_per_px: The true scale on the retina. An impossible one gives the flag `impossible_scale`.

    Raises:
        InputError: If the masks aren't binary images of one shape, or the photograph is of another.
    """
    masks = _checked(layers, pixels)
    diameter, flags = field.diameter if field else None, {}
    try:
        if um_per_px is not None:
            check_scale(um_per_px, diameter)
    except InputError as error:
        flags[IMPOSSIBLE_SCALE], um_per_px = str(error), None
    fov, factors = None, np.ones(2)
    if field:
        fov, factors = field.restore_shape(field.mask(masks[VESSELS].shape)), field.factors
        masks = {name: field.restore_shape(mask) for name, mask in masks.items()}
        pixels = None if pixels is None else field.restore_shape(pixels)
        fovea = None if fovea is None else field.restore_point(fovea)
    whole, tracing = measure_and_trace(masks[VESSELS], fov, diameter, um_per_px)
    note = whole.note.replace("; ", ", and ")  # "; " parts messages
    if any(whole.values[name] is None for name in _NEED_NO_FIELD):
        flags[NOT_MEASURED], note = note, ""

    survey = survey_eye(masks, tracing, fov=fov, diameter_px=diameter, pixels=pixels)
    found = Findings(whole.values, flags, [note] if note else []) | graph_findings(survey, fovea, um_per_px)
    values = {name: plain(found.values.get(name)) for name in eye_columns(masks)}
    disc, graph = survey.disc and survey.disc.moved_to_file(factors), survey.graph
    return EyeMeasurements(
        Findings(values, found.flags, found.notes),
        segment_rows(graph, survey.disc_on_grid, survey.scale, factors, um_per_px) if graph else [],
        [disc.circle(distance) for distance in (*ZONE_B, ZONE_C[1])] if disc else [],
        partial(courses_of, graph, survey.disc_on_grid, survey.scale, factors, values) if graph else list,
    )


def _checked(layers: Layers, pixels: np.ndarray | None) -> Layers:
    masks = {
        name: as_binary(layers[name], f"mask of the {name}")
        for name in (VESSELS, ARTERIES, VEINS, DISC)
        if name in layers
    }
    if not masks.keys() - {DISC}:
        raise InputError("There is no mask of vessels, arteries or veins to measure.")
    shapes = {mask.shape for mask in masks.values()}
    if len(shapes) > 1:
        raise InputError(f"The masks of one eye must have one shape, not {' and '.join(map(str, sorted(shapes)))}.")
    if pixels is not None and (pixels.shape != (shape := (*shapes.pop(), 3)) or pixels.dtype != np.uint8):
        raise InputError(f"The photograph must be 8-bit RGB of shape {shape}, not {pixels.dtype} of {pixels.shape}.")
    if VESSELS not in masks:
        masks[VESSELS] = np.logical_or.reduce([masks[kind] for kind in (ARTERIES, VEINS) if kind in masks])
    return masks
