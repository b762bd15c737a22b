"""One photograph's files and record in a result folder."""

import errno
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retina_monai.core.case import Case
from retina_monai.core.prediction import VESSELS, Prediction
from retina_monai.errors import InputError, root_cause
from retina_monai.inference.segmenter import Segmentation, Segmenter
from retina_monai.io import outputs
from retina_monai.io.files import write_atomically
from retina_monai.io.overlay import encode_overlay
from retina_monai.io.photograph import pixel_hash
from retina_monai.results.folder import RECORDS
from retina_monai.results.measured import measured_cells
from retina_monai.results.names import OVERLAY_ENDING, PROBABILITY_ENDING
from retina_monai.results.records import Record
from retina_monai.results.table import Row, failure, verdict

FAULTS_OF_ONE_NAME = (errno.ENAMETOOLONG, errno.EINVAL, errno.EEXIST, errno.ENOTDIR, errno.EISDIR)


@dataclass(frozen=True)
class ImageResults:
    """`scale` is the run's `fov_diameter_px` and `um_per_px`, for the cases that give none."""

    segmenter: Segmenter
    folder: Path
    scale: dict[str, float]
    format: str
    probability: bool
    overlay: bool
    measure: bool

    def __post_init__(self) -> None:
        if self.format not in outputs.MASK_SUFFIXES:
            raise InputError(f"the format must be one of {', '.join(outputs.MASK_SUFFIXES)}, not {self.format!r}")

    @property
    def endings(self) -> list[str]:
        mask = f"_vessels{outputs.MASK_SUFFIXES[self.format]}"
        return [mask] + [PROBABILITY_ENDING] * self.probability + [OVERLAY_ENDING] * self.overlay

    def is_done(self, case: Case, record: Record | None) -> bool:
        if record is None or record.row["status"] == "failed" or record.stamp != self._stamp(case):
            return False
        if not set(self.endings) <= set(record.endings) or not record.row["mask"].endswith(self.endings[0]):
            return False
        has_files = all((self.folder / (record.stem + ending)).is_file() for ending in self.endings)
        return has_files and (not self.measure or _is_measured(record))

    def make(self, case: Case, earlier: Record) -> Record:
        """Write the files of `earlier.stem`. Whatever goes wrong with this image alone makes a failed row."""
        record = Record(earlier.stem, {}, self._stamp(case) or earlier.stamp, columns=dict(case.cells or {}))
        # What was written for this very input stays, also while the input is away, as an unplugged drive is.
        if record.stamp == earlier.stamp:
            record.endings, record.mask_hashes = earlier.endings, earlier.mask_hashes
        try:
            self._segment(case, record, earlier)
        except Exception as buried:
            error = root_cause(buried)
            if isinstance(error, OSError) and error.errno not in FAULTS_OF_ONE_NAME:
                raise error from None  # a full disk would fail every image
            record.row = failure(error)
        for ending in set(earlier.endings) - set(record.endings):  # they show an image that is no more
            self._rescue_if_edited(earlier, ending)
            (self.folder / (record.stem + ending)).unlink(missing_ok=True)
        record.row["input"] = case.input
        return record

    def _stamp(self, case: Case) -> list[Any]:
        try:
            status = case.image.stat()
        except (OSError, ValueError):
            return []
        scale = self.scale | case.as_item()
        return [status.st_size, status.st_mtime_ns, scale.get("fov_diameter_px"), scale.get("um_per_px")]

    def _segment(self, case: Case, record: Record, earlier: Record) -> None:
        if case.fault:
            raise InputError(case.fault)
        result, mask_ending = self.segmenter(self.scale | case.as_item()), self.endings[0]
        files = {ending: self._encode(result, ending) for ending in self.endings}
        flags = dict(result.quality.flags)
        if rescued := self._rescue_if_edited(earlier, mask_ending, files[mask_ending]):
            flags["edit_replaced"] = f"the mask had been edited, and that version is now {rescued}"
        for ending, data in files.items():
            write_atomically(self.folder / (record.stem + ending), data)
        record.endings = list(dict.fromkeys(self.endings + record.endings))
        record.mask_hashes = record.mask_hashes | {mask_ending: _digest(files[mask_ending])}
        record.pixel_hash, record.shape = pixel_hash(result.picture.pixels), list(result.mask.shape)
        record.fov = result.field
        record.row = verdict(flags) | {"mask": record.stem + mask_ending} | self._describe(case, result)
        if self.measure or _is_measured(earlier):
            record.row |= measured_cells(record.row, result.mask, result.field)

    def _describe(self, case: Case, result: Segmentation) -> Row:
        source = "table" if case.um_per_px else "option" if "um_per_px" in self.scale else "dicom"
        return {
            "eye": result.picture.eye,
            "camera": result.picture.camera,
            "fov_diameter_px": result.field.diameter,
            "um_per_px": result.um_per_px,
            "um_per_px_source": source if result.um_per_px else "",
            **result.quality.values,
        }

    def _encode(self, result: Segmentation, ending: str) -> bytes:
        if ending == PROBABILITY_ENDING:
            return outputs.encode_probability(result.scores, result.levels)
        if ending == OVERLAY_ENDING:
            return encode_overlay(result.picture.pixels, Prediction(layers={VESSELS: result.mask}, field=result.field))
        return outputs.encode_mask(result.mask, result.picture, self.format)

    def _rescue_if_edited(self, earlier: Record, ending: str, coming: bytes = b"") -> str | None:
        """Keep a copy of a mask that someone has changed since it was written, and say where."""
        path = self.folder / (earlier.stem + ending)
        if ending not in earlier.mask_hashes or not path.is_file():
            return None
        data = path.read_bytes()
        if data in (coming, b"") or _digest(data) == earlier.mask_hashes[ending]:
            return None
        copy = f"{RECORDS}/edited/{_digest(data)}/{earlier.stem}{ending}"
        write_atomically(self.folder / copy, data)
        return copy


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _is_measured(record: Record) -> bool:
    return "vessel_density" in record.row
