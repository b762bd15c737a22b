"""A dictionary of the table's columns."""

from collections.abc import Iterable

from retina_monai import anatomy
from retina_monai.imaging import quality
from retina_monai.measure import EYE_COLUMNS, Column

DICTIONARY: dict[str, Column] = {
    "input": Column("", "The photograph or, for a mask from elsewhere, the mask."),
    "status": Column("", "ok; flagged, when the row needs a look; or failed, when it has no result."),
    "message": Column("", "Why the row is flagged or failed, or why a cell is empty."),
    "mask": Column("", "The mask's file, relative to this folder."),
    "flags": Column("", "A stable code for each reason to look, with spaces between."),
    "edited": Column("", "What a person has corrected, if anything: masks, or the fovea."),
    "decision": Column("", "Empty, accepted or rejected, as a person has decided."),
    "decision_reason": Column("", "Why, in that person's words."),
    "decision_revision": Column(
        "count", "How often review has set the decision, so that an older table can't undo it."
    ),
    "photograph_id": Column("", "A digest of the photograph's pixels, which stays the same under any name."),
    "made_by": Column("", "The model, engine and version that made the row's masks."),
    "photograph": Column("", "The photograph that the mask was paired with, relative to this folder."),
    "eye": Column("", "From the cohort table or the DICOM header."),
    "camera": Column("", "From the cohort table or the DICOM header."),
    "duplicate_of": Column("", "An earlier input with the same pixels."),
    **anatomy.COLUMNS,
    **EYE_COLUMNS,
    **quality.COLUMNS,
    "fov_diameter_px": Column("pixels", "The diameter of the field of view's whole circle."),
    "fov_aspect": Column("ratio", "The field's width over its height: 1 unless the photograph was squashed."),
    "fov_degrees": Column("degrees", "The field's angle, from the DICOM header."),
    "um_per_px": Column("micrometres a pixel", "The scale on the retina."),
    "um_per_px_source": Column("", "Where the scale came from: table, option or dicom."),
}
USERS_OWN = Column("", "From the cohort table, or typed into the results.")


def describe_columns(names: Iterable[str]) -> dict[str, Column]:
    return {name: DICTIONARY.get(name, USERS_OWN) for name in names}
