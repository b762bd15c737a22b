"""Segmenting many photographs into a result folder, with a row for each."""

import errno
import json
import logging
import os
from pathlib import Path
from typing import Any

import torch

from retina_monai.cores import map_in_threads
from retina_monai.datasets import Case
from retina_monai.engines import processes
from retina_monai.engines.segmenter import Segmentation, Segmenter
from retina_monai.errors import InputError, positive_number, root_cause
from retina_monai.io import outputs
from retina_monai.io.files import write_atomically
from retina_monai.io.photograph import pixel_hash
from retina_monai.measure import check_scale
from retina_monai.results.folder import begin_run
from retina_monai.results.measured import measured_cells
from retina_monai.results.names import claim_stems, read_claims
from retina_monai.results.records import Record, append_records, read_records
from retina_monai.results.table import Row, Summary, failure, verdict, with_user_columns, write_results

PROBABILITY, OVERLAY = "_probability.png", "_overlay.jpg"

logger = logging.getLogger(__name__)


class CohortRunner:
    """Segments what is missing from `output_dir` or has changed, one whole image a thread.

    Under `torchrun` the processes share the cases and end with one table.
    """

    def __init__(
        self,
        *,
        segmenter: Segmenter,
        dataset: Any,
        output_dir: str | os.PathLike[str] | None,
        provenance: dict[str, Any],
        file_format: str = "png",
        probability: bool = False,
        overlay: bool = False,
        measure: bool = False,
        fov_diameter_px: float | None = None,
        um_per_px: float | None = None,
    ) -> None:
        if output_dir is None:
            raise InputError("give an output_dir for the results")
        if file_format not in outputs.MASK_SUFFIXES:
            raise InputError(f"the format must be one of {', '.join(outputs.MASK_SUFFIXES)}, not {file_format!r}")
        given = {"fov_diameter_px": fov_diameter_px, "um_per_px": um_per_px}
        self.scale = {name: positive_number(name, value) for name, value in given.items() if value is not None}
        if "um_per_px" in self.scale:
            check_scale(self.scale["um_per_px"], self.scale.get("fov_diameter_px"))
        self.segmenter, self.dataset, self.folder = segmenter, dataset, Path(output_dir)
        self.file_format, self.measure = file_format, measure
        self.endings = [f"_vessels{outputs.MASK_SUFFIXES[file_format]}"]
        self.endings += [PROBABILITY] * probability + [OVERLAY] * overlay
        options = {"format": file_format, "probability": probability, "overlay": overlay, "measure": measure}
        self.run_record = {**provenance, "options": options | given | self.scale}

    def run(self) -> Summary:
        cases: list[Case] = list(self.dataset)
        processes.join(self.segmenter.device)
        stems = processes.on_first(lambda: self._begin(cases))
        earlier = read_records(self.folder)
        processes.wait_for_all()
        share = list(zip(cases, stems, strict=True))[processes.rank() :: processes.world_size()]
        jobs = [(case, stem, earlier.get(stem)) for case, stem in share if not self._is_done(case, earlier.get(stem))]
        if len(jobs) < len(share):
            logger.info("%d of %d images are already done.", len(share) - len(jobs), len(share))
        del earlier
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            append_records(self.folder, map_in_threads(lambda job: self._process(*job), jobs, "Segmenting"))
        finally:
            torch.set_num_threads(threads)
        processes.wait_for_all()
        return processes.on_first(lambda: write_results(self.folder, self._rows(cases, stems)))

    def _begin(self, cases: list[Case]) -> list[str]:
        begin_run(self.folder, self.run_record)
        return claim_stems(self.folder, cases)

    def _stamp(self, case: Case) -> list[Any]:
        try:
            status = case["image"].stat()
        except (OSError, ValueError):
            return []
        scale = self.scale | case
        return [status.st_size, status.st_mtime_ns, scale.get("fov_diameter_px"), scale.get("um_per_px")]

    def _is_done(self, case: Case, record: Record | None) -> bool:
        if record is None or record.row["status"] == "failed" or record.stamp != self._stamp(case):
            return False
        if not set(self.endings) <= set(record.endings) or not record.row["mask"].endswith(self.endings[0]):
            return False
        has_files = all((self.folder / (record.stem + ending)).is_file() for ending in self.endings)
        return has_files and (not self.measure or _was_measured(record))

    def _process(self, case: Case, stem: str, earlier: Record | None) -> Record:
        stamp = self._stamp(case)
        try:
            record = self._segment(case, stem, stamp, measure=self.measure or _was_measured(earlier))
        except Exception as buried:  # whatever one image does, the others get their turn
            error = root_cause(buried)
            if isinstance(error, OSError) and error.errno not in (errno.ENAMETOOLONG, errno.EINVAL, errno.EEXIST):
                raise error from None  # but a full disk would fail them all
            # An input that has gone may come back, as an unplugged drive does, so its results stay.
            kept = earlier if earlier and earlier.stamp and stamp in ([], earlier.stamp) else Record(stem, {})
            record = Record(stem, failure(error), kept.stamp, kept.endings)
        for ending in earlier.endings if earlier else []:
            if ending not in record.endings and earlier and earlier.stamp == record.stamp:
                record.endings.append(ending)
            elif ending not in record.endings:  # it shows an image that is no more
                (self.folder / (stem + ending)).unlink(missing_ok=True)
        record.row["input"], record.columns = case["input"], case.get("columns", {})
        return record

    def _segment(self, case: Case, stem: str, stamp: list[Any], *, measure: bool) -> Record:
        result = self.segmenter(self.scale | case)
        picture, field = result.picture, result.field
        for ending in self.endings:
            write_atomically(self.folder / (stem + ending), self._encode(result, ending))
        source = "table" if "um_per_px" in case else "option" if "um_per_px" in self.scale else "dicom"
        row = verdict(result.quality.flags) | result.quality.values
        row |= {"mask": stem + self.endings[0], "eye": picture.eye, "camera": picture.camera}
        row |= {"fov_diameter_px": field.diameter, "um_per_px": result.um_per_px}
        row["um_per_px_source"] = source if result.um_per_px else ""
        if measure:
            row |= measured_cells(row, result.mask, field)
        outline = json.dumps(field.outline.tolist(), separators=(",", ":"))
        shape, digest = list(result.mask.shape), pixel_hash(picture.pixels)
        return Record(stem, row, stamp, list(self.endings), digest, shape, outline, field.is_scale_known)

    def _encode(self, result: Segmentation, ending: str) -> bytes:
        if ending == PROBABILITY:
            return outputs.encode_probability(result.scores, result.levels)
        if ending == OVERLAY:
            return outputs.encode_overlay(result.picture.pixels, result.mask, result.field.outline)
        return outputs.encode_mask(result.mask, result.picture, self.file_format)

    def _rows(self, cases: list[Case], stems: list[str]) -> list[Row]:
        """This run's rows, after those of earlier runs on other inputs that are still there."""
        records, claims = read_records(self.folder), read_claims(self.folder)
        others = [stem for stem in claims.keys() - set(stems) if stem in records and records[stem].row.get("mask")]
        kept = [({}, stem) for stem in sorted(others) if Path(claims[stem]["source"]).exists()]
        rows: list[Row] = []
        originals: dict[str, str] = {}
        for case, stem in [*kept, *zip(cases, stems, strict=True)]:
            record = records[stem]
            row = record.row | {"input": case.get("input", record.row["input"])}
            row["duplicate_of"] = originals.get(record.pixel_hash)
            if record.pixel_hash:
                originals.setdefault(record.pixel_hash, row["input"])
            rows.append(with_user_columns(row, case.get("columns", record.columns)))
        return rows


def _was_measured(record: Record | None) -> bool:
    return record is not None and "vessel_density" in record.row
