"""Segmenting many photographs into a result folder, with a row for each."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch

from retina_monai import processes
from retina_monai.core.case import Case
from retina_monai.core.threads import map_in_threads
from retina_monai.errors import InputError, positive_number
from retina_monai.inference.segmenter import Segmenter
from retina_monai.measure import check_scale
from retina_monai.results.folder import begin_run
from retina_monai.results.names import claim_stems, read_claims
from retina_monai.results.records import Record, append_records, read_records
from retina_monai.results.table import Row, Summary, with_user_columns, write_results
from retina_monai.workflows.image_results import ImageResults

logger = logging.getLogger(__name__)


class CohortRunner:
    """Segments what is missing from `output_dir` or has changed, one whole image a thread.

    Under `torchrun` the processes share the cases and end with one table.
    """

    def __init__(
        self,
        *,
        segmenter: Segmenter,
        dataset: Iterable[Case],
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
        given = {"fov_diameter_px": fov_diameter_px, "um_per_px": um_per_px}
        scale = {name: positive_number(name, value) for name, value in given.items() if value is not None}
        if "um_per_px" in scale:
            check_scale(scale["um_per_px"], scale.get("fov_diameter_px"))
        options: dict[str, Any] = {
            "format": file_format,
            "probability": probability,
            "overlay": overlay,
            "measure": measure,
        }
        self.dataset, self.folder, self.device = dataset, Path(output_dir), segmenter.device
        self.results = ImageResults(segmenter, self.folder, scale, **options)
        self.run_record = {**provenance, "options": options | given | scale}

    def run(self) -> Summary:
        cases = list(self.dataset)
        processes.join(self.device)
        stems = processes.on_first(lambda: self._begin(cases))
        jobs = self._jobs(cases, stems)
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            append_records(self.folder, map_in_threads(lambda job: self.results.make(*job), jobs, "Segmenting"))
        finally:
            torch.set_num_threads(threads)
        processes.wait_for_all()
        return processes.on_first(lambda: write_results(self.folder, self._rows(cases, stems)))

    def _begin(self, cases: list[Case]) -> list[str]:
        begin_run(self.folder, self.run_record)
        return claim_stems(self.folder, cases)

    def _jobs(self, cases: list[Case], stems: list[str]) -> list[tuple[Case, Record]]:
        """This process's share of what is left, each case with what is known of it."""
        earlier = read_records(self.folder)
        share = list(zip(cases, stems, strict=True))[processes.rank() :: processes.world_size()]
        left = [(case, stem) for case, stem in share if not self.results.is_done(case, earlier.get(stem))]
        if len(left) < len(share):
            logger.info("%d of %d images are already done.", len(share) - len(left), len(share))
        return [(case, earlier.get(stem) or Record(stem, {})) for case, stem in left]

    def _rows(self, cases: list[Case], stems: list[str]) -> list[Row]:
        """This run's rows, after those of earlier runs on other inputs that are still there."""
        records, claims = read_records(self.folder), read_claims(self.folder)
        others = [stem for stem in claims.keys() - set(stems) if stem in records and records[stem].row.get("mask")]
        kept: list[tuple[Case | None, str]] = [
            (None, stem) for stem in sorted(others) if os.path.exists(claims[stem]["source"])
        ]
        rows: list[Row] = []
        originals: dict[str, str] = {}
        for case, stem in [*kept, *zip(cases, stems, strict=True)]:
            record = records.pop(stem)
            row = record.row | {"input": case.input if case else record.row["input"]}
            row["duplicate_of"] = originals.get(record.pixel_hash)
            if record.pixel_hash:
                originals.setdefault(record.pixel_hash, row["input"])
            rows.append(with_user_columns(row, dict(case.cells) if case and case.cells is not None else record.columns))
        return rows
