"""What a row says of a field's shape, angle and scale, from the file's header and the rim together."""

from retina_monai.core.columns import Row
from retina_monai.core.field import FieldOfView
from retina_monai.core.findings import Findings
from retina_monai.imaging.flags import ungradable
from retina_monai.io.picture import Picture

WIDEST_DEGREES = 60


def field_cells(picture: Picture, field: FieldOfView) -> Row:
    return {"fov_diameter_px": field.diameter, "fov_aspect": field.aspect, "fov_degrees": picture.fov_degrees}


def header_scale(picture: Picture, field: FieldOfView) -> float | None:
    """Micrometres to a restored pixel. A header that the rim contradicts is from before a resizing."""
    return picture.um_per_px if field.aspect == (picture.aspect or 1) else None


def field_remarks(picture: Picture, field: FieldOfView) -> Findings:
    found, angle = Findings(), picture.fov_degrees
    if angle and angle > WIDEST_DEGREES:
        found |= ungradable("wide field", words=f"it is a wide field, of {angle:g} degrees by its DICOM header")
    elif picture.is_wide_field:
        found |= ungradable("wide field", words="it is a wide field, by its DICOM class")
    if field.aspect != 1:
        cause = "its pixels are not square" if field.aspect == picture.aspect else "it was squashed or stretched"
        found.notes.append(f"{cause}: the field is {field.aspect:.2f} times as wide as high, so its shape was restored")
    if picture.um_per_px and not header_scale(picture, field):
        found.notes.append("the header's pixel spacing does not fit the field's shape, so it gives no scale")
    return found


def doubt_scale(field: FieldOfView, *, is_given: bool) -> Findings:
    """`is_given` is whether the scale is a user's one number, which can't hold along both axes of an oval."""
    if field.aspect == 1 or not is_given:
        return Findings()
    return Findings(flags={"uncertain_scale": "um_per_px was taken to hold along the oval field's long axis"})
