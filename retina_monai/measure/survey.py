"""From an eye's masks and photograph to its disc and its vessel graph, or the reason why it lacks one."""

from dataclasses import dataclass, field

import numpy as np

from retina_monai.core.prediction import ARTERIES, DISC, VEINS, VESSELS, Layers
from retina_monai.measure.graph import Graph, build_graph
from retina_monai.measure.grid import FIELD
from retina_monai.measure.photograph import with_photograph_widths
from retina_monai.measure.segments import cut_segments
from retina_monai.measure.tracing import MESH, Tracing, UnmeasurableError, trace_mask
from retina_monai.measure.zones import Disc, find_disc


@dataclass
class Survey:
    masks: Layers  # of the vessels, and of the arteries and veins if given, within the field of view
    fov: np.ndarray | None
    scale: float  # grid pixels to one pixel of the masks
    disc: Disc | None = None  # in the masks' pixels
    graph: Graph | None = None
    skeletons: dict[str, np.ndarray] = field(default_factory=dict)  # of the graph's layers, uncut, off the disc
    width_method: str | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def disc_on_grid(self) -> Disc | None:
        return self.disc and self.disc.scaled(self.scale)


def survey_eye(
    layers: Layers,
    tracing: Tracing | None,
    *,
    fov: np.ndarray | None,
    diameter_px: float | None,
    pixels: np.ndarray | None,
) -> Survey:
    """`tracing` is that of the vessels' mask, which is in the graph unless both arteries and veins are."""
    diameter_px = diameter_px or max(layers[VESSELS].shape)
    masks = {name: mask if fov is None else mask & fov for name, mask in layers.items() if name != DISC}
    survey = Survey(masks, fov, FIELD / diameter_px)
    try:
        survey.disc = find_disc(layers[DISC], diameter_px) if DISC in layers else None
    except UnmeasurableError as reason:
        survey.notes.append(f"nothing was measured in zones, as {reason}")
    if tracing is None:
        return survey

    tracings = _trace_kinds(survey, diameter_px)
    if len(tracings) < 2 and not tracing.is_mesh:
        tracings[VESSELS] = tracing
    segments = cut_segments(tracings, tracing.grid, survey.disc_on_grid) if tracings else None
    if segments is None or not len(segments.kind):
        survey.notes.append("no vessel could be followed")
        return survey

    survey.skeletons = {kind: _skeleton(one, survey.disc_on_grid) for kind, one in tracings.items()}
    survey.width_method = "mask"
    if pixels is not None:
        obstacles = masks[VESSELS] if fov is None else masks[VESSELS] | ~fov
        if fitted := with_photograph_widths(segments, np.ascontiguousarray(pixels), obstacles, survey.scale):
            segments, survey.width_method = fitted, "photograph"
        else:
            survey.notes.append("widths are the mask's, as the photograph shows too few of its vessels as dark lines")
    survey.graph = build_graph(segments, survey.disc_on_grid)
    return survey


def _skeleton(tracing: Tracing, disc: Disc | None) -> np.ndarray:
    xy = tracing.tree.xy[::2] @ [1, 1j] + tracing.grid.origin
    return xy[disc.distance(xy) > 0] if disc else xy


def _trace_kinds(survey: Survey, diameter_px: float) -> dict[str, Tracing]:
    """Apart, so that an artery and a vein that touch or cross stay two vessels."""
    tracings = {}
    for kind in (kind for kind in (ARTERIES, VEINS) if kind in survey.masks):
        try:
            tracing = trace_mask(survey.masks[kind], diameter_px)
            if tracing.is_mesh:
                raise UnmeasurableError(MESH)
            tracings[kind] = tracing
        except UnmeasurableError as reason:
            survey.notes.append(f"the {kind} could not be traced: {str(reason).lower().rstrip('.')}")
    return tracings
