"""One photograph, and what its folder, table or data set says of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Point = tuple[float, float]  # x and y in the file's own pixels, upright, from its top left corner


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    image: Path
    input: str  # the photograph's name as the user knows it
    id: str = ""
    source: Path | None = None  # the file, folder or table that the user named
    place: str = ""  # the photograph's path as the result folder mirrors it, with its suffix
    cells: Mapping[str, str] | None = None  # a cohort table's own; None for a case that no table or datalist gave
    fault: str = ""  # why it can only fail, such as a table's row without a path
    subject: str | None = None
    eye: str = ""  # left or right, where a table or datalist says which
    split: str | None = None  # train, validation or test
    labels: Mapping[str, Path] = field(default_factory=dict)  # by kind: vessels, artery_vein or disc
    points: Mapping[str, Point] = field(default_factory=dict)  # labelled centres, by kind: disc or fovea
    second_label: Path | None = None  # another observer's vessels
    region: Path | None = None  # where the vessel label counts
    not_vessel: Path | None = None  # what must not be taken for a vessel, such as lesions
    fov_diameter_px: float | None = None
    um_per_px: float | None = None
    pixel_hash: str = ""  # once the photograph has been read
    signature: str = ""  # likewise; a resized or recompressed copy has nearly the same

    def as_item(self) -> dict[str, Any]:
        """The dictionary that MONAI's transforms take. It has a key only for what the case has."""
        labels = {"label" if kind == "vessels" else kind: path for kind, path in self.labels.items()}
        optional: dict[str, Any] = {
            "region": self.region,
            "not_vessel": self.not_vessel,
            "fov_diameter_px": self.fov_diameter_px,
            "um_per_px": self.um_per_px,
        }
        optional |= {"points": self.points or None}
        return {"image": self.image} | labels | {key: value for key, value in optional.items() if value is not None}
