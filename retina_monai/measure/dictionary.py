"""What the measurements of an eye's vessel graph mean, in words for a report and a paper."""

from collections.abc import Collection

from retina_monai.core.columns import Column
from retina_monai.core.prediction import ARTERIES, DISC, VEINS
from retina_monai.measure.calibre import FACTORS, FEWEST, LEAST_VISIBLE
from retina_monai.measure.columns import COLUMNS, METHODS, NOT_TOLD_APART

PREFIXES = {ARTERIES: "artery_", VEINS: "vein_"}
EQUIVALENTS = {ARTERIES: "crae", VEINS: "crve"}
ZONE = "_zone_c"
_UNITS = {"px": "pixels", "fov": "field diameters", "dd": "disc diameters", "um": "micrometres"}

# The columns to start with.
KEY_COLUMNS = (
    "crae_dd",
    "crve_dd",
    "avr",
    "tortuosity_density",
    "artery_tortuosity_density",
    "vein_tortuosity_density",
    "curvature_tortuosity",
    "vessel_density",
    "artery_vessel_density",
    "vein_vessel_density",
    "fractal_dimension",
    "large_vessel_width_fov",
)


def _shape(what: str, diameter: str) -> dict[str, Column]:
    return {
        "tortuosity_density": Column(
            f"per {diameter}", f"How often and how far the {what} turn from side to side (Grisan), 0 if straight."
        ),
        "curvature_tortuosity": Column(f"per {diameter} squared", f"The mean squared curvature of the {what}."),
        "branching_angle": Column("degrees", f"The mean angle between the two branches at forks of the {what}."),
        "branching_coefficient": Column(
            "ratio", f"The sum of the branches' squared widths over the trunk's, at forks of the {what}."
        ),
    }


def _extent(what: str, area: str, lengths: dict[str, str]) -> dict[str, Column]:
    return {
        "vessel_density": Column("fraction", f"The share of {area} that the {what} cover."),
        **{name: Column(unit, f"The total length of the {what}, off the disc.") for name, unit in lengths.items()},
        "fractal_dimension": Column("dimensionless", f"The box-counting dimension of the centrelines of the {what}."),
    }


def _around_disc(what: str) -> dict[str, Column]:
    zoned = f"{what} in zone C"
    figures = _extent(zoned, "the visible zone", {"length_dd": _UNITS["dd"]}) | _shape(zoned, "disc diameter")
    arcades = Column("degrees", f"The angle at the disc between the main temporal {what} above and below the fovea.")
    return {"arcade_angle": arcades} | {name + ZONE: column for name, column in figures.items()}


def _calibre(kind: str) -> dict[str, Column]:
    name, one = EQUIVALENTS[kind], PREFIXES[kind].rstrip("_")
    definition = f"The central retinal {one} equivalent: the six widest {kind} of zone B, by Knudtson's formula."
    return {f"{name}_{unit}": Column(_UNITS[unit], definition) for unit in ("px", "dd", "um")} | {
        f"{name}_vessels": Column("count", f"How many {kind} went into {name.upper()}: six, unless there were fewer.")
    }


def eye_columns(layers: Collection[str]) -> dict[str, Column]:
    """The columns that `measure_eye` gives for the layers of these names, in the order of the table."""
    kinds = [kind for kind in PREFIXES if kind in layers]
    columns = COLUMNS | _shape("vessels", "field diameter")
    columns["width_method"] = Column(
        "", "photograph or mask: the source of the widths in CRAE, CRVE, branching coefficients and segments.csv."
    )
    if DISC in layers:
        for kind in kinds:
            columns |= _calibre(kind)
        if len(kinds) == 2:
            columns["avr"] = Column("ratio", "The artery-to-vein ratio: CRAE over CRVE.")
        columns["zone_b_visible"] = Column(
            "fraction", "The share in view of zone B, 0.5 to 1 disc diameter off the disc."
        )
        columns["zone_c_visible"] = Column(
            "fraction", "The share in view of zone C, 0.5 to 2 disc diameters off the disc."
        )
        columns |= _around_disc("vessels")
    for kind in kinds:
        lengths = {f"length_{unit}": _UNITS[unit] for unit in ("px", "fov", "um")}
        figures = _extent(kind, "the visible retina", lengths) | _shape(kind, "field diameter")
        figures |= _around_disc(kind) if DISC in layers else {}
        columns |= {PREFIXES[kind] + name: column for name, column in figures.items()}
    return columns


EYE_COLUMNS = eye_columns([ARTERIES, VEINS, DISC])

_GRAPH_METHODS = (
    "Segments were then joined into vessels, through crossings and past thin side branches, by their direction and "
    "width. Tortuosity density (Grisan et al. 2008), with no turn counted as more than a half circle, and curvature "
    "tortuosity, the mean squared curvature, were averaged over vessels by length. Branching angles and coefficients "
    "were averaged over forks, weighted by the thinner branch's width. The widths of segments were fitted to "
    "the photograph's green channel, as the profile of a cylinder with a central reflex under a Gaussian blur that was "
    "estimated for each photograph; they were the mask's where the column width_method says so."
)
_KIND_METHODS = "For these figures, arteries and veins were traced apart."
_DISC_METHODS = (
    "The optic disc was left out of them. Zones B and C reached from 0.5 to 1 and from 0.5 to 2 disc diameters beyond "
    "its margin. The arcade angle was taken at the disc's centre, between the widest temporal vessels above and below "
    "the fovea, 1 to 2 disc diameters beyond the margin."
)
_CALIBRE_METHODS = (
    "CRAE and CRVE were computed from the six widest arteries and veins entering zone B, a trunk standing for its "
    f"branches, by the revised formulas of Knudtson et al. (2003), with the factors {FACTORS[ARTERIES]} and "
    f"{FACTORS[VEINS]}, and AVR was their ratio. They were left empty with fewer than {FEWEST} vessels, or with under "
    f"{LEAST_VISIBLE:.0%} of the zone in view."
)


def eye_methods(layers: Collection[str]) -> str:
    """A paper's sentences on what `measure_eye` does with the layers of these names."""
    has_kinds, has_disc = any(kind in layers for kind in PREFIXES), DISC in layers
    sentences = [
        METHODS.removesuffix(NOT_TOLD_APART),
        _GRAPH_METHODS,
        _KIND_METHODS if has_kinds else NOT_TOLD_APART.strip(),
        _DISC_METHODS * has_disc,
        _CALIBRE_METHODS * (has_kinds and has_disc),
    ]
    return " ".join(filter(None, sentences))
