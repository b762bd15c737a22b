"""A row for each segment of the graph."""

import numpy as np

from retina_monai.core.columns import Column, Row
from retina_monai.core.prediction import ARTERIES, VEINS
from retina_monai.measure.centrelines import STEP
from retina_monai.measure.graph import Graph
from retina_monai.measure.zones import ZONE_B, ZONE_C, Disc

KIND_NAMES = {ARTERIES: "artery", VEINS: "vein"}
_WIDTH, _LENGTH = "The segment's mean width, by the row's width_method.", "The length of the segment's centreline."

SEGMENT_COLUMNS = {
    "segment": Column("", "The segment's number in its image. It runs from one junction or tip to the next."),
    "vessel": Column("", "The number of its vessel: a chain of segments, through crossings and past thin branches."),
    "kind": Column("", "artery or vein; vessel where they were not told apart."),
    "zone": Column("", "Where its middle is: A, B or C, within 0.5, 1 or 2 disc diameters of the disc, or outside."),
    "parent": Column("", "The segment before it on the way from the disc; empty if none is seen."),
    "start_x_px": Column("pixels", "Its end nearer the disc along the tree, from the image's left edge."),
    "start_y_px": Column("pixels", "The same end, from the image's top edge."),
    "end_x_px": Column("pixels", "Its other end, from the image's left edge."),
    "end_y_px": Column("pixels", "The same end, from the image's top edge."),
    "width_px": Column("pixels", _WIDTH),
    "width_um": Column("micrometres", _WIDTH),
    "length_px": Column("pixels", _LENGTH),
    "length_um": Column("micrometres", _LENGTH),
    "tortuosity": Column("ratio", "Its arc over its chord, outside junctions: 1 if straight, and empty for a loop."),
}


def segment_rows(
    graph: Graph, disc: Disc | None, scale: float, factors: np.ndarray, um_per_px: float | None
) -> list[Row]:
    """In the order of `SEGMENT_COLUMNS`, numbered from 1. `scale` is grid pixels to a restored pixel.

    `factors` are the field of view's.
    """
    points, clear = graph.points, graph.points[graph.points.clear]
    ends, count = points.ends(), len(graph.kind)
    start, end = points.xy[ends].T / scale
    width, length = points.mean_widths(points.segment) / scale, np.bincount(points.segment, points.length) / scale
    arc = np.diff(np.append(0, abs(np.diff(clear.xy)).cumsum())[clear.ends()])[:, 0]
    chord = abs(np.diff(clear.xy[clear.ends()]))[:, 0]
    zone, empty = np.array(["A", "B", "C", "outside"]), np.full(count, None)
    columns = [
        np.arange(count) + 1,
        graph.vessel + 1,
        np.array([KIND_NAMES.get(kind, "vessel") for kind in graph.kind]),
        zone[np.digitize(disc.distance(points.xy[ends.sum(axis=1) // 2]), [*ZONE_B, ZONE_C[1]])] if disc else empty,
        np.where(graph.parent >= 0, graph.parent + 1, empty),
        *np.round([start.real, start.imag, end.real, end.imag] / np.tile(factors, 2)[:, None], 1),
        *(
            cells
            for px in (width, length)
            for cells in (px.round(2), (px * um_per_px).round(1) if um_per_px else empty)
        ),
        np.where(chord > np.minimum(STEP, arc / 2), (arc / chord.clip(min=1e-9)).round(4), empty),
    ]
    return [dict(zip(SEGMENT_COLUMNS, row, strict=True)) for row in zip(*(c.tolist() for c in columns), strict=True)]
