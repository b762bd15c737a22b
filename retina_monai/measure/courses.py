"""Where each segment runs in the photograph, for a person to see and to point at."""

from dataclasses import dataclass

import numpy as np

from retina_monai.core.columns import Row
from retina_monai.measure.calibre import entering_vessels
from retina_monai.measure.dictionary import EQUIVALENTS
from retina_monai.measure.graph import Graph
from retina_monai.measure.zones import Disc


@dataclass(frozen=True)
class Course:
    """In the file's own pixels. Segments and vessels are numbered from 0."""

    kind: str  # the layer that it was traced in
    vessel: int
    parent: int  # -1 for none
    xy: np.ndarray  # away from the disc; from its parent's end, if it carries that vessel on
    width: float
    is_in_equivalent: bool  # whether its vessel went into CRAE or CRVE


def courses_of(graph: Graph, disc: Disc | None, scale: float, factors: np.ndarray, values: Row) -> list[Course]:
    kinds = [kind for kind, name in EQUIVALENTS.items() if values.get(f"{name}_px")]
    entered = {vessel for kind in kinds if disc for vessel in entering_vessels(graph, kind, disc)}
    points, ends = graph.points, graph.points.ends()
    xy = np.column_stack([points.xy.real, points.xy.imag]) / scale / factors
    widths = points.mean_widths(points.segment) / scale
    courses = []
    for segment, (vessel, parent) in enumerate(zip(graph.vessel.tolist(), graph.parent.tolist(), strict=True)):
        start = [ends[parent, 1]] if parent >= 0 and graph.vessel[parent] == vessel else []
        own = xy[[*start, *range(ends[segment, 0], ends[segment, 1] + 1)]]
        courses.append(Course(str(graph.kind[segment]), vessel, parent, own, float(widths[segment]), vessel in entered))
    return courses
