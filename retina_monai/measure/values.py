"""A surveyed eye's figures under their columns' names, and why any is missing."""

import numpy as np

from retina_monai.core.case import Point
from retina_monai.core.columns import Row
from retina_monai.core.findings import Findings
from retina_monai.core.prediction import ARTERIES, VEINS, VESSELS
from retina_monai.measure.arcades import arcade_angle
from retina_monai.measure.calibre import FEWEST, LEAST_VISIBLE, equivalent
from retina_monai.measure.dictionary import EQUIVALENTS, PREFIXES, ZONE
from retina_monai.measure.figures import Region
from retina_monai.measure.graph import Graph
from retina_monai.measure.grid import FIELD
from retina_monai.measure.survey import Survey
from retina_monai.measure.zones import ZONE_B, ZONE_C, Disc, coverage

LEAST_VISIBLE_C = 0.5
_TOO_FEW = {
    "tortuosity_density": "no vessel is long enough for tortuosity",
    "branching_angle": "there is no fork to measure",
    "fractal_dimension": "too little is covered for a fractal dimension",
}

Groups = dict[str, list[str]]  # the kinds of segment behind the columns of each prefix


def graph_findings(survey: Survey, fovea: Point | None, um_per_px: float | None) -> Findings:
    """Every column beyond `COLUMNS` that has a value, and perhaps others as None."""
    found = Findings({"width_method": survey.width_method}, notes=survey.notes)
    graph, disc = survey.graph, survey.disc
    if graph is None:
        return found
    groups = {"": [VESSELS] if VESSELS in graph.kind else list(PREFIXES)}
    groups |= {prefix: [kind] for kind, prefix in PREFIXES.items() if kind in survey.masks}
    found |= _whole(survey, graph, groups, um_per_px)
    if disc:
        on_grid = disc.scaled(survey.scale)
        found |= _calibre(survey, graph, disc, um_per_px) | _zone_c(survey, graph, disc, groups)
        if fovea is None:
            return found | Findings(notes=["the arcade angle needs the fovea"])
        found |= _arcades(graph, on_grid, complex(*fovea) * survey.scale, groups)
    return found


def _whole(survey: Survey, graph: Graph, groups: Groups, um_per_px: float | None) -> Findings:
    region, px = Region(graph, survey.skeletons), FIELD / survey.scale
    figures = {prefix: region.shape(kinds) for prefix, kinds in groups.items()}
    units = {"px": px, "fov": survey.fov is not None, "um": um_per_px and um_per_px * px}
    for kind, prefix in PREFIXES.items():
        if kind in graph.kind:
            figures[prefix] |= {f"length_{unit}": region.length([kind]) * by for unit, by in units.items() if by}
            figures[prefix]["fractal_dimension"] = region.fractal_dimension([kind])
            if survey.fov is not None:
                figures[prefix]["vessel_density"] = np.count_nonzero(survey.masks[kind]) / np.count_nonzero(survey.fov)
    return _named(figures)


def _visible(survey: Survey) -> dict[str, np.ndarray]:
    return {"fov": np.broadcast_to(True, survey.masks[VESSELS].shape) if survey.fov is None else survey.fov}


def _calibre(survey: Survey, graph: Graph, disc: Disc, um_per_px: float | None) -> Findings:
    visible = coverage(_visible(survey), disc, ZONE_B)["fov"]
    values: Row = {"zone_b_visible": visible}
    notes, kinds = [], [kind for kind in EQUIVALENTS if kind in survey.masks]
    if kinds and visible < LEAST_VISIBLE:
        notes.append(f"CRAE and CRVE need {LEAST_VISIBLE:.0%} of zone B in view, and {int(100 * visible)}% is")
    for kind in kinds:
        name = EQUIVALENTS[kind]
        width, values[f"{name}_vessels"] = equivalent(graph, kind, disc.scaled(survey.scale))
        if visible < LEAST_VISIBLE:
            continue
        if width is None:
            notes.append(f"{name.upper()} needs {FEWEST} {kind} in zone B, which has {values[f'{name}_vessels']}")
            continue
        units = {"px": 1, "dd": 1 / disc.diameter, "um": um_per_px}
        values |= {f"{name}_{unit}": width / survey.scale * by for unit, by in units.items() if by}
    if "crae_px" in values and "crve_px" in values:
        values["avr"] = values["crae_px"] / values["crve_px"]
    return Findings(values, notes=notes)


def _zone_c(survey: Survey, graph: Graph, disc: Disc, groups: Groups) -> Findings:
    shares = coverage(survey.masks | _visible(survey), disc, ZONE_C)
    found = Findings({"zone_c_visible": shares["fov"]})
    if shares["fov"] < LEAST_VISIBLE_C:
        note = f"the figures of zone C need {LEAST_VISIBLE_C:.0%} of it in view, and {int(100 * shares['fov'])}% is"
        return found | Findings(notes=[note])
    region, layers = (
        Region(graph, survey.skeletons, disc.scaled(survey.scale)),
        {"": VESSELS, "artery_": ARTERIES, "vein_": VEINS},
    )
    figures = {
        prefix: region.shape(kinds)
        | {
            "vessel_density": shares[layers[prefix]] / shares["fov"],
            "length_dd": region.length(kinds) or None,
            "fractal_dimension": region.fractal_dimension(kinds),
        }
        for prefix, kinds in groups.items()
    }
    return found | _named(figures, ZONE)


def _arcades(graph: Graph, disc: Disc, fovea: complex, groups: Groups) -> Findings:
    """That of both is the mean of the arteries' and the veins'."""
    angles = {kind: arcade_angle(graph, kind, disc, fovea) for kind in (VESSELS, ARTERIES, VEINS)}
    values: Row = {}
    for prefix, kinds in groups.items():
        parts = np.array([angles[kind] for kind in kinds], float)
        values[f"{prefix}arcade_angle"] = None if np.isnan(parts).any() else parts.mean()
    return Findings(values, notes=["a temporal arcade is not in view"] if None in values.values() else [])


def _named(figures: dict[str, Row], suffix: str = "") -> Findings:
    values = {prefix + name + suffix: value for prefix, row in figures.items() for name, value in row.items()}
    notes = []
    for name, why in _TOO_FEW.items():
        if lacking := [prefix for prefix, row in figures.items() if row.get(name, 0) is None]:
            kinds = [] if "" in lacking else [kind for kind, prefix in PREFIXES.items() if prefix in lacking]
            notes.append(why + f" in the {' and '.join(kinds)}" * bool(kinds) + " in zone C" * bool(suffix))
    return Findings(values, notes=notes)
