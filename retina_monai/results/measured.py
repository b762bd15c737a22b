"""A mask's measurements as cells of its row."""

import numpy as np

from retina_monai.errors import InputError
from retina_monai.imaging.fov import FieldOfView
from retina_monai.measure import check_scale, measure_vessels
from retina_monai.results.table import Row


def measured_cells(row: Row, mask: np.ndarray, field: FieldOfView | None) -> Row:
    """The measurements, and what they add to the row's verdict. A refused scale gives no micrometres."""
    diameter, um_per_px = (field.diameter if field else None), row.get("um_per_px")
    flags = {}
    try:
        if um_per_px:
            check_scale(um_per_px, diameter)
    except InputError as error:
        flags["impossible_scale"], um_per_px = str(error), None
    found = measure_vessels(mask, fov=field and field.mask(mask.shape), fov_diameter_px=diameter, um_per_px=um_per_px)
    if found.note:
        flags["not_measured"] = found.note
    return found.values | {
        "status": "flagged" if flags else row["status"],
        "message": "; ".join(filter(None, [row["message"], *flags.values()])),
        "flags": " ".join(filter(None, [row["flags"], *flags])),
    }
