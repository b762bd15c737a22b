"""What each flag's code means, and what to do about it."""

from typing import NamedTuple


class Flag(NamedTuple):
    meaning: str
    advice: str


FLAGS = {
    "no_retina": Flag("The image is not of a retina, or shows next to no vessels.", "Leave it out."),
    "poor_quality": Flag(
        "The photograph is so poor that its measurements are likely to be wrong. The message says in what way.",
        "Look at its mask, and leave it out of analyses of width and density.",
    ),
    "no_rim": Flag(
        "The field has no round rim, as in a crop, a montage or a wide-field image, so the scale is a guess.",
        "For a crop, segment it again with fov_diameter_px. Leave the others out.",
    ),
    "unsupported": Flag(
        "It is not the kind of image that the model learned from: an angiogram, a negative or a wide field, say.",
        "Leave it out, or fine-tune on such images.",
    ),
    "grey": Flag(
        "The photograph has no colour by which to tell arteries from veins.",
        "Check the arteries and veins before using their figures.",
    ),
    "wrong_eye": Flag(
        "The photograph looks like the other eye than its table or header says.",
        "Check the label, whether the image is mirrored, and the places of the disc and the fovea.",
    ),
    "impossible_scale": Flag(
        "The micrometres for each pixel give a field that no eye has, so nothing is given in micrometres.",
        "Correct um_per_px, and measure again.",
    ),
    "uncertain_scale": Flag(
        "The photograph was squashed or stretched, so one um_per_px can't hold both across and down.",
        "Accept it if um_per_px is right along the field's long axis. Otherwise correct it, and measure again.",
    ),
    "not_measured": Flag(
        "Some measurements are empty, as the mask has too few vessels or does not look like vessels.",
        "Look at the mask; correct it, or leave it out.",
    ),
    "edit_replaced": Flag(
        "An earlier version replaced a mask that had been corrected.", "The correction is under records/edited/."
    ),
}
UNKNOWN = Flag("See the row's message.", "")
