"""From a mask to a row of measurements, or the reason why there is none."""

from dataclasses import dataclass

import numpy as np

from retina_monai.core.field import FieldMask
from retina_monai.errors import InputError
from retina_monai.measure.centrelines import tortuosity
from retina_monai.measure.columns import COLUMNS
from retina_monai.measure.fractal import fractal_dimension
from retina_monai.measure.grid import FIELD
from retina_monai.measure.scale import check_scale, enclosing_diameter
from retina_monai.measure.tracing import MESH, Tracing, UnmeasurableError, trace_mask
from retina_monai.measure.tree import count_junctions
from retina_monai.measure.width import large_vessel_width

MOST_DENSITY = 0.4  # well clear of what labelled photographs reach

_WHY_EMPTY = {
    "large_vessel_width": "There is too little vessel to pick out the large ones.",
    "tortuosity": "No open segment is long enough for tortuosity.",
    "fractal_dimension": "The vessels span too little of the field for a fractal dimension.",
}


@dataclass(frozen=True)
class Measurements:
    """A value or None for each of `COLUMNS`, in that order, and why any is None."""

    values: dict[str, float | None]
    note: str


def measure_vessels(
    mask: np.ndarray,
    *,
    fov: np.ndarray | None = None,
    fov_diameter_px: float | None = None,
    um_per_px: float | None = None,
) -> Measurements:
    """Measure the vessels of a binary mask.

    Given a result's `mask`, `fov` and `um_per_px`, every value is that of the result's own `measure()`.

    Args:
        mask: True on vessels, at the file's own resolution.
        fov: True on the visible retina. Density needs it, and vessels outside it are ignored.
        fov_diameter_px: The diameter of the field's full circle; by default, that of `fov`. Without either, the
            frame's longer side sets the scale, and the columns relative to the field are None.
        um_per_px: The true scale on the retina, for the columns in micrometres.

    Raises:
        InputError: If the arrays aren't binary images of one shape, or a scale is impossible.
    """
    if isinstance(fov, FieldMask) and (field := fov.field):
        fov_diameter_px = field.diameter if fov_diameter_px is None else fov_diameter_px
        if np.shape(mask) == fov.shape:
            mask, fov = field.restore_shape(as_binary(mask, "mask")), field.restore_shape(fov)
    return measure_and_trace(mask, fov, fov_diameter_px, um_per_px)[0]


def measure_and_trace(
    mask: np.ndarray, fov: np.ndarray | None, fov_diameter_px: float | None, um_per_px: float | None
) -> tuple[Measurements, Tracing | None]:
    """What `measure_vessels` gives, and the tracing behind it, where there is one."""
    mask = as_binary(mask, "mask")
    if fov is not None:
        fov = as_binary(fov, "field of view")
        if fov.shape != mask.shape:
            raise InputError(f"The mask has shape {mask.shape}, but its field of view has shape {fov.shape}.")
        if not fov.any():
            return Measurements(dict.fromkeys(COLUMNS), "The field of view is empty."), None
        mask = mask & fov
        if fov_diameter_px is None:
            fov_diameter_px = enclosing_diameter(fov)
    if fov_diameter_px is not None and not 0 < fov_diameter_px < np.inf:
        raise InputError(f"The field's diameter must be a positive number of pixels, not {fov_diameter_px:g}.")
    if um_per_px is not None:
        check_scale(um_per_px, fov_diameter_px)

    density = np.count_nonzero(mask) / (mask.size if fov is None else np.count_nonzero(fov))
    if density > MOST_DENSITY:
        return Measurements(dict.fromkeys(COLUMNS), "Too much is marked as vessel: the mask may be inverted."), None

    diameter_px = fov_diameter_px or max(mask.shape)
    try:
        tracing = trace_mask(mask, diameter_px)
        found, notes = _measure_tracing(tracing)
    except UnmeasurableError as error:
        tracing, found, notes = None, {}, [str(error)]

    if fov is not None:
        found["vessel_density"] = density
    elif fov_diameter_px is not None:
        notes.append("Density needs the field of view.")
    else:
        notes.append("Density and sizes relative to the field need the field of view; the frame set the scale.")

    units = {"px": 1, "fov": fov_diameter_px and 1 / fov_diameter_px, "um": um_per_px}
    for name in ("length", "mean_width", "large_vessel_width"):
        if (size := found.get(name)) is not None:
            found |= {f"{name}_{unit}": size * diameter_px / FIELD * factor for unit, factor in units.items() if factor}
    return Measurements({name: plain(found.get(name)) for name in COLUMNS}, " ".join(notes)), tracing


def _measure_tracing(tracing: Tracing) -> tuple[dict[str, float | None], list[str]]:
    """Every measurement but density, with lengths in grid pixels, and why any is missing."""
    if tracing.is_mesh:  # box counting alone doesn't need one vessel told from the next
        return {"fractal_dimension": fractal_dimension(tracing.tree.xy)}, [MESH]
    known = np.isfinite(tracing.widths)
    widths, lengths = tracing.widths[known], tracing.lines.length[known]
    found = {
        "length": tracing.lines.length.sum(),
        "mean_width": (widths * lengths).sum() / lengths.sum(),
        "large_vessel_width": large_vessel_width(widths, lengths),
        "tortuosity": tortuosity(tracing.lines),
        "fractal_dimension": fractal_dimension(tracing.tree.xy),
        "junctions": count_junctions(tracing.tree),
    }
    return found, [why for name, why in _WHY_EMPTY.items() if found[name] is None]


def as_binary(image: np.ndarray, name: str) -> np.ndarray:
    image = np.asarray(image)
    if image.ndim != 2 or not image.size:
        raise InputError(f"The {name} must be an image of rows and columns, not an array of shape {image.shape}.")
    binary = np.ascontiguousarray(image, dtype=bool)
    if image.dtype != bool and (image[binary] != image.max()).any():
        raise InputError(f"The {name} must hold only 0 and one higher value: threshold it first.")
    return binary


def plain(value: float | None) -> float | None:
    """Python's own numbers, which CSV and JSON writers print as numbers."""
    return value.item() if isinstance(value, np.generic) else value
