"""What the user chooses about a study."""

from dataclasses import dataclass

from retina_monai.errors import InputError, listing

EYE_RULES = {
    "mean": "Repeated images of an eye were averaged, and then a participant's two eyes.",
    "right": "Only right eyes were used, and repeated images of an eye were averaged.",
    "left": "Only left eyes were used, and repeated images of an eye were averaged.",
    "best": "One image of each participant was used, of either eye: that with the highest product of sharpness and "
    "usable area.",
}


@dataclass(frozen=True)
class Design:
    by: str | None = None  # the column that names the groups
    eyes: str = "mean"
    visit: str | None = None  # the only one to use

    def __post_init__(self) -> None:
        if self.eyes not in EYE_RULES:
            raise InputError(f"eyes must be one of {listing(list(EYE_RULES))}, not {self.eyes!r}")
