"""A mask's measurements as cells of its row."""

import numpy as np

from retina_monai.core.field import FieldOfView
from retina_monai.errors import InputError
from retina_monai.measure import COLUMNS, check_scale, measure_vessels
from retina_monai.results.table import Row

IMPOSSIBLE_SCALE, NOT_MEASURED = "impossible_scale", "not_measured"
GUESSED_SCALE = {"no_rim": "no round rim was found, so the field's diameter is a guess"}
NEED_NO_FIELD = [name for name in COLUMNS if name != "vessel_density" and not name.endswith(("_fov", "_um"))]


def measured_cells(row: Row, mask: np.ndarray, field: FieldOfView | None) -> Row:
    """The measurements, and what they add to the row's verdict. A refused scale gives no micrometres."""
    diameter, um_per_px = (field.diameter if field else None), row.get("um_per_px")
    flags = dict(GUESSED_SCALE) if field and not field.is_scale_known and row["status"] == "ok" else {}
    try:
        if um_per_px:
            check_scale(um_per_px, diameter)
    except InputError as error:
        flags[IMPOSSIBLE_SCALE], um_per_px = str(error), None
    fov = field.mask(mask.shape) if field else None
    found = measure_vessels(mask, fov=fov, fov_diameter_px=diameter, um_per_px=um_per_px)
    messages = [row["message"], *flags.values(), found.note.replace("; ", ", and ")]  # "; " parts messages
    is_whole = all(found.values[name] is not None for name in NEED_NO_FIELD)
    codes = [*flags, *([] if is_whole else [NOT_MEASURED])]
    return found.values | {
        "status": "flagged" if codes else row["status"],
        "message": "; ".join(filter(None, messages)),
        "flags": " ".join(filter(None, [row["flags"], *codes])),
    }


def unmeasured(row: Row) -> Row:
    """A photograph's row as it was before `measured_cells`, whose flags and their messages come last."""
    codes, messages = row["flags"].split(), row["message"].split("; ")
    while codes and codes[-1] in (IMPOSSIBLE_SCALE, NOT_MEASURED):
        del codes[-1], messages[-1]
    earlier = {"status": "flagged" if codes else "ok", "message": "; ".join(messages), "flags": " ".join(codes)}
    return {name: cell for name, cell in row.items() if name not in COLUMNS} | earlier
