"""The columns that the disc and the fovea give a photograph's row."""

import numpy as np

from retina_monai.anatomy.disc import NotFoundError, outline_of
from retina_monai.anatomy.outline import Outline
from retina_monai.core.case import Point
from retina_monai.core.columns import Column
from retina_monai.core.field import FieldOfView
from retina_monai.core.findings import Findings

CENTRAL = 0.22  # of the field's diameter, from its middle
STEEPEST_DEGREES = 50

COLUMNS = {
    "disc_x_px": Column("px", "The centre of the optic disc, from the photograph's left edge."),
    "disc_y_px": Column("px", "The centre of the optic disc, from the photograph's top edge."),
    "disc_diameter_px": Column("px", "The diameter of a circle with the disc's area, any part out of view included."),
    "fovea_x_px": Column("px", "The centre of the fovea, from the photograph's left edge."),
    "fovea_y_px": Column("px", "The centre of the fovea, from the photograph's top edge."),
    "eye_found": Column("", "R if the macula lies left of the disc, as in an upright right eye, and L if right of it."),
    "centring": Column("", "Which lies nearer the middle of the field, disc or macula; other if both are far from it."),
}
METHODS = (
    "A second U-Net, given the colour photograph and its vessel mask, told arteries from veins and located the optic "
    "disc and the fovea. Each vessel segment was given one kind by belief propagation on the vessel tree, in which "
    "branches tend to share a kind and crossing vessels to differ. The disc's outline was a smooth closed curve fitted "
    "to its visible edge, and its diameter that of a circle of equal area. Laterality was taken from the side of the "
    "disc on which the macula lay."
)


def describe_landmarks(disc: np.ndarray, fovea: Point | None, field: FieldOfView) -> Findings:
    """Every column of `COLUMNS`, from a boolean disc mask, with None and a note for what can't be told."""
    values: dict[str, float | str | None] = dict.fromkeys(COLUMNS)
    notes, places, outline = [], {}, None
    factors, disc, fovea = (
        field.factors,
        field.restore_shape(disc),
        None if fovea is None else field.restore_point(fovea),
    )
    field = field.restored()
    try:
        outline = outline_of(disc, field)
    except NotFoundError as reason:
        notes.append(str(reason))
    else:
        places["disc"] = outline.centre.tolist()
        x, y = (outline.centre / factors).tolist()
        values |= {"disc_x_px": round(x, 1), "disc_y_px": round(y, 1), "disc_diameter_px": round(outline.diameter, 1)}
    if fovea is None:
        notes.append("no fovea was found")
    else:
        places["macula"] = fovea
        x, y = (fovea / factors).tolist()
        values |= {"fovea_x_px": round(x, 1), "fovea_y_px": round(y, 1)}
    if outline and fovea is not None:
        values["eye_found"] = _side(outline, fovea)
        if not values["eye_found"]:
            notes.append("the fovea lies above or below the disc, so the photograph may be turned")
    values["centring"] = _centring(places, field)
    return Findings(values, notes=notes)


def with_reasons(landmarks: Findings, model: Findings) -> Findings:
    """For the model's own disc: it knows better why it found nothing, and at times the side without a fovea."""
    side = landmarks.values["eye_found"] or model.values.get("eye_found")
    return Findings(landmarks.values | {"eye_found": side}, notes=[] if model.notes else landmarks.notes)


def _side(disc: Outline, fovea: Point) -> str | None:
    across, down = fovea - disc.centre
    if np.degrees(np.arctan2(abs(down), abs(across))) > STEEPEST_DEGREES:
        return None
    return "L" if across > 0 else "R"


def _centring(places: dict[str, Point], field: FieldOfView) -> str | None:
    middle = (field.outline.min(axis=0) + field.outline.max(axis=0)) / 2
    offsets = {name: np.linalg.norm(place - middle) / field.diameter for name, place in places.items()}
    if central := [name for name, offset in offsets.items() if offset < CENTRAL]:
        return min(central, key=offsets.__getitem__)
    return "other" if len(places) == 2 else None
