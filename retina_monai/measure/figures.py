"""The figures of a part of the graph: its arteries, its veins or both, in the whole photograph or in zone C."""

import numpy as np

from retina_monai.core.columns import Row
from retina_monai.measure import centrelines
from retina_monai.measure.bends import SMOOTHING, Bends, find_bends
from retina_monai.measure.forks import Forks, find_forks
from retina_monai.measure.fractal import BOX_SIZES, fractal_dimension
from retina_monai.measure.graph import Graph
from retina_monai.measure.grid import FIELD
from retina_monai.measure.segments import Points
from retina_monai.measure.zones import ZONE_C, Disc

ZONE_SMOOTHING = 0.035  # in disc diameters, so that it is the same on the retina whatever the camera's angle


class Region:
    """The whole photograph, with lengths in field diameters, or a disc's zone C, with lengths in its diameters."""

    def __init__(self, graph: Graph, skeletons: dict[str, np.ndarray], disc: Disc | None = None) -> None:
        self.graph, self.skeletons, self.disc = graph, skeletons, disc
        self.unit, self.largest_box, smoothing = float(FIELD), BOX_SIZES[-1], float(SMOOTHING)
        if disc:
            self.unit = self.largest_box = disc.diameter
            smoothing = np.sqrt(max((ZONE_SMOOTHING * disc.diameter) ** 2 - centrelines.SMOOTHING**2, SMOOTHING**2))
        self.bends, self.forks = find_bends(graph, smoothing), find_forks(graph)

    def length(self, kinds: list[str]) -> float:
        return float(self.graph.points.length[self._holds(self.graph.points, kinds)].sum() / self.unit)

    def fractal_dimension(self, kinds: list[str]) -> float | None:
        xy = np.concatenate([self.skeletons.get(kind, []) for kind in kinds])
        xy = (xy[self.disc.holds(ZONE_C, xy)] if self.disc else xy) * BOX_SIZES[-1] / self.largest_box
        return fractal_dimension(np.column_stack([xy.real, xy.imag])) if len(xy) else None

    def shape(self, kinds: list[str]) -> Row:
        """How the vessels wind and fork."""
        bends, forks = self.bends, self.forks
        along, at_forks = bends.length * self._holds(bends, kinds), forks.weight * self._holds(forks, kinds)
        return {
            "tortuosity_density": _mean(bends.density * self.unit, along),
            "curvature_tortuosity": _mean(bends.squared_curvature * self.unit**2, along),
            "branching_angle": _mean(forks.angle, at_forks),
            "branching_coefficient": _mean(forks.coefficient, at_forks),
        }

    def _holds(self, places: Points | Bends | Forks, kinds: list[str]) -> np.ndarray:
        of_kind = np.isin(self.graph.kind, kinds)[places.segment]
        return of_kind & self.disc.holds(ZONE_C, places.xy) if self.disc else of_kind


def _mean(values: np.ndarray, weights: np.ndarray) -> float | None:
    return float(np.average(values, weights=weights)) if weights.any() else None
