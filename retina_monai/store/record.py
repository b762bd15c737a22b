"""All that a result folder knows of one row. The table and the files are drawn from this."""

import json
import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from retina_monai.core.field import FieldOfView
from retina_monai.core.findings import Findings
from retina_monai.core.prediction import DISC, LAYERS

Stamp = list[int]  # what the file system says of a file, its size first; empty where there is none
Scale = dict[str, float]  # `fov_diameter_px` and `um_per_px`, where they are given
# The steps that fill a row, in order. The first two are models, and the others follow from the masks.
SEGMENTATION, ANATOMY, LANDMARKS, MEASUREMENTS = STEPS = ("segmentation", "anatomy", "landmarks", "measurements")
PROVISIONAL = "?"  # after a basis: the figures hold for those masks, but asking again may give more
DIVISION = "division"  # of the vessel mask into arteries and veins
MENDED_KINDS = "mended_kinds"  # that division, as review left it


@dataclass(slots=True)
class File:
    digest: str  # of its bytes
    shows: str  # the digests of the masks that it was drawn from
    stamp: Stamp = field(default_factory=list)


@dataclass(slots=True)
class Result:
    """What was found in a photograph. A mask is known by the digest of its PNG."""

    pixel_hash: str
    shape: list[int]
    outline: str = ""  # as text, which takes a tenth of the memory
    is_scale_known: bool = False
    scale: Scale = field(default_factory=dict)  # as it was given when the photograph was segmented
    makers: dict[str, str] = field(default_factory=dict)  # by step
    stored_findings: dict[str, Findings] | str = field(default_factory=dict)  # as JSON until they are needed
    bases: dict[str, str] = field(default_factory=dict)  # by step: what its findings were worked out from
    proposed: dict[str, str] = field(default_factory=dict)  # by layer: the model's mask
    corrected: dict[str, str] = field(default_factory=dict)  # by layer: a person's
    points: dict[str, list[float]] = field(default_factory=dict)  # by name: the model's
    placed: dict[str, list[float]] = field(default_factory=dict)  # by name: a person's, empty if there is none to see
    zones: list[list[float]] = field(default_factory=list)  # the circles that were measured in: x, y and radius
    files: dict[str, File] = field(default_factory=dict)  # by ending
    suffix: str = ".png"  # of the mask that the table names
    label_stamp: Stamp = field(default_factory=list)  # of the final label in MONAI Label, when it was last looked at
    label_digest: str = ""  # of the last that was taken
    corrected_ns: int = 0  # when a person last changed a mask
    is_inherited: bool = False  # its corrections were made on another copy of the photograph
    fault: str = ""  # of its masks

    @property
    def findings(self) -> dict[str, Findings]:
        """By step. They are most of a record, and a rerun needs few of them."""
        self.stored_findings = _parsed(self.stored_findings)
        return self.stored_findings

    @property
    def fov(self) -> FieldOfView:
        outline, values = np.array(json.loads(self.outline)), self.findings[SEGMENTATION].values
        return FieldOfView(outline, values["fov_diameter_px"], self.is_scale_known, values.get("fov_aspect", 1))

    @property
    def places(self) -> dict[str, list[float]]:
        """The points that count."""
        return {name: point for name, point in (self.points | self.placed).items() if point}

    @property
    def has_mended_landmarks(self) -> bool:
        return DISC in self.corrected or bool(self.placed)

    def all_findings(self) -> Findings:
        """What the model said of its landmarks does not hold for a person's."""
        findings = _parsed(self.stored_findings)  # not kept, as a table's worth would take gigabytes
        if self.has_mended_landmarks and ANATOMY in findings:
            findings = findings | {ANATOMY: Findings(flags=findings[ANATOMY].flags)}
        return Findings.joined(findings[step] for step in STEPS if step in findings)

    def outdate(self, *steps: str) -> None:
        """Those of them that have been done are to be done again."""
        self.bases |= {step: "outdated" for step in steps if step in self.bases}

    def mask(self, layer: str) -> str:
        """The digest of the mask that counts."""
        return self.corrected.get(layer) or self.proposed.get(layer, "")

    @property
    def state(self) -> str:
        """Changes whenever any mask does."""
        return " ".join(filter(None, map(self.mask, LAYERS)))


@dataclass(slots=True)
class Listing:
    """What one input says of a photograph."""

    cells: dict[str, str] | None = None  # None unless the input is a table
    scale: Scale = field(default_factory=dict)


@dataclass(slots=True)
class Record:
    id: int
    input: str = ""
    stem: str = ""  # its files are this, below the result folder, and an ending
    place: str = ""  # what the stem was made from
    location: str = ""  # the photograph's real path
    former_location: str = ""  # before its project was moved or copied, or its path went wrong
    arrived_ns: int = 0  # when it took another photograph's path
    stamp: Stamp = field(default_factory=list)  # empty unless the file is known to be the one that was segmented
    content: str = ""  # the digest of the photograph's bytes
    size: int = 0  # of those bytes
    listings: dict[str, Listing] = field(default_factory=dict)  # by input, the latest last
    typed: dict[str, str] = field(default_factory=dict)  # cells that a person put into the table
    reviewed: dict[str, str] = field(default_factory=dict)  # the cells of a decision in review, which override others
    history: list[dict[str, Any]] = field(default_factory=list)  # the changes in review that can be undone
    withdrawn: list[int] = field(default_factory=list)  # marks of the cells that its tables no longer have
    is_retired: bool = False
    fault: str = ""  # of the photograph
    result: Result | None = None

    @property
    def cells(self) -> dict[str, str]:
        return {name: cell for listing in self.listings.values() for name, cell in (listing.cells or {}).items()}

    @property
    def scale(self) -> Scale:
        return {name: value for listing in self.listings.values() for name, value in listing.scale.items()}

    @property
    def files(self) -> dict[str, File]:
        return self.result.files if self.result else {}

    def to_json(self) -> str:
        return _as_json(self)

    @classmethod
    def from_json(cls, text: str) -> "Record":
        record = cls(**(fields := json.loads(text)))
        record.listings = {source: Listing(**listing) for source, listing in fields["listings"].items()}
        if found := fields["result"]:
            record.result = result = Result(**found)
            result.files = {ending: File(**file) for ending, file in found["files"].items()}
        return record


def _parsed(findings: dict[str, Findings] | str) -> dict[str, Findings]:
    """With one copy of each column's name for all records."""
    if not isinstance(findings, str):
        return findings
    return {
        step: Findings(
            dict(zip(map(sys.intern, one["values"]), one["values"].values(), strict=True)), one["flags"], one["notes"]
        )
        for step, one in json.loads(findings).items()
    }


def _as_json(value: Any) -> str:
    return json.dumps(value, default=_fields, separators=(",", ":"))


def _fields(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    fields = {name: getattr(value, name) for name in value.__slots__}
    if isinstance(findings := fields.get("stored_findings"), dict):
        fields["stored_findings"] = _as_json(findings)
    return fields
