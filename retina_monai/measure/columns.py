"""What each measurement means, in words for a report and a paper."""

from retina_monai.core.columns import Column
from retina_monai.measure.centrelines import LEAST_SEGMENT, SMOOTHING
from retina_monai.measure.fractal import BOX_SIZES, GRID_ANGLES
from retina_monai.measure.grid import FIELD, PINHOLE_AREA
from retina_monai.measure.tree import JUNCTION_REACH, LEAST_BRANCH
from retina_monai.measure.width import LARGE_VESSEL_LENGTH


def _in_each_unit(name: str, definition: str) -> dict[str, Column]:
    units = {"px": "pixels", "fov": "field diameters", "um": "micrometres"}
    return {f"{name}_{suffix}": Column(unit, definition) for suffix, unit in units.items()}


def _percent(length: float) -> str:
    return f"{100 * length / FIELD:.3g}%"


_LARGE_VESSELS = f"the widest {LARGE_VESSEL_LENGTH / FIELD:g} field diameters of centreline"

COLUMNS: dict[str, Column] = {
    "vessel_density": Column("fraction", "The share of the visible retina that is vessel."),
    **_in_each_unit("length", "The total length of the vessels' centrelines."),
    **_in_each_unit("mean_width", "The width across the vessels, averaged along their centrelines."),
    **_in_each_unit("large_vessel_width", f"The mean width of {_LARGE_VESSELS}."),
    "tortuosity": Column("ratio", "The segments' total arc length over their total chord length, 1 if straight."),
    "fractal_dimension": Column("dimensionless", "The box-counting dimension of the centrelines."),
    "junctions": Column("count", "The number of branchings and crossings."),
}

NOT_TOLD_APART = " Arteries and veins were not told apart."
METHODS = (
    "Vessel density was the share of the visible retina marked as vessel. For the other measurements, each mask was "
    f"resampled by area to a field diameter (D) of {FIELD} pixels, holes of up to {PINHOLE_AREA} such pixels were "
    "filled, and the vessels were thinned to centrelines (Guo-Hall algorithm). Branches reaching less than "
    f"{_percent(LEAST_BRANCH)} of D beyond their parent vessel, and fragments as short, were removed. Centrelines "
    "were split into segments at junctions and smoothed along their length with a Gaussian (standard deviation "
    f"{_percent(SMOOTHING)} of D). Width was measured at right angles to the centreline, further than "
    f"{JUNCTION_REACH:g} vessel radii from a junction, and averaged by length over all vessels and, for the large "
    f"vessels, over {_LARGE_VESSELS}. Tortuosity was the total arc length over the total chord length of the "
    f"segments that ran at least {_percent(LEAST_SEGMENT)} of D outside junctions. Fractal dimension was the "
    f"box-counting dimension of the centrelines over {len(BOX_SIZES)} box sizes from D/{FIELD / BOX_SIZES[0]:.0f} to "
    f"D/{FIELD / BOX_SIZES[-1]:.0f}, averaging the count over {GRID_ANGLES} orientations of the grid. Branchings "
    f"and crossings were counted together, as one where they lay within {JUNCTION_REACH:g} times the sum of their "
    f"radii.{NOT_TOLD_APART}"
)
