"""Measurements of an eye's vessels that depend on neither the photograph's resolution nor its orientation."""

from retina_monai.measure.agreement import Agreement, agreement
from retina_monai.measure.calibre import knudtson
from retina_monai.measure.columns import COLUMNS, METHODS, Column
from retina_monai.measure.dictionary import EYE_COLUMNS, KEY_COLUMNS, eye_columns, eye_methods
from retina_monai.measure.eye import EyeMeasurements, measure_eye
from retina_monai.measure.scale import check_scale
from retina_monai.measure.segment_table import SEGMENT_COLUMNS
from retina_monai.measure.vessels import Measurements, measure_vessels
from retina_monai.measure.zones import Circle

__all__ = [
    "COLUMNS",
    "EYE_COLUMNS",
    "KEY_COLUMNS",
    "METHODS",
    "SEGMENT_COLUMNS",
    "Agreement",
    "Circle",
    "Column",
    "EyeMeasurements",
    "Measurements",
    "agreement",
    "check_scale",
    "eye_columns",
    "eye_methods",
    "knudtson",
    "measure_eye",
    "measure_vessels",
]
