"""A mask's measurements as they go into its row."""

import numpy as np

from retina_monai.core.field import FieldOfView
from retina_monai.core.findings import Findings
from retina_monai.errors import InputError
from retina_monai.measure.columns import COLUMNS
from retina_monai.measure.scale import check_scale
from retina_monai.measure.vessels import measure_vessels

NEED_NO_FIELD = [name for name in COLUMNS if name != "vessel_density" and not name.endswith(("_fov", "_um"))]


def measured(mask: np.ndarray, field: FieldOfView | None, um_per_px: float | None) -> Findings:
    """A refused scale gives no micrometres."""
    diameter, flags = (field.diameter if field else None), {}
    try:
        if um_per_px:
            check_scale(um_per_px, diameter)
    except InputError as error:
        flags["impossible_scale"], um_per_px = str(error), None
    fov = field.mask(mask.shape) if field else None
    found = measure_vessels(mask, fov=fov, fov_diameter_px=diameter, um_per_px=um_per_px)
    if any(found.values[name] is None for name in NEED_NO_FIELD):
        return Findings(found.values, flags | {"not_measured": found.note})
    return Findings(found.values, flags, [found.note] if found.note else [])
