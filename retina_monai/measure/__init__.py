"""Measurements of a vessel mask that depend on neither its resolution nor its orientation."""

from retina_monai.measure.agreement import Agreement, agreement
from retina_monai.measure.columns import COLUMNS, METHODS, Column
from retina_monai.measure.scale import check_scale
from retina_monai.measure.vessels import Measurements, measure_vessels

__all__ = ["COLUMNS", "METHODS", "Agreement", "Column", "Measurements", "agreement", "check_scale", "measure_vessels"]
