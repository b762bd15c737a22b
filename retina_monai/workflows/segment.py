"""The `segment` command: many photographs into a result folder, with a row for each."""

import logging
import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from retina_monai import processes
from retina_monai.core.case import Case
from retina_monai.core.memory import collecting_paused
from retina_monai.core.numbers import positive_number
from retina_monai.errors import InputError
from retina_monai.inference import Anatomist, Segmenter
from retina_monai.inference.batching import segmenting
from retina_monai.io.outputs import MASK_SUFFIXES
from retina_monai.measure import check_scale
from retina_monai.store import Record, Store, Summary
from retina_monai.store.record import ANATOMY, SEGMENTATION
from retina_monai.workflows.corrections import Corrections
from retina_monai.workflows.deriving import Deriver, Wishes
from retina_monai.workflows.predicting import Predictor
from retina_monai.workflows.refreshing import refresh

logger = logging.getLogger(__name__)


class CohortRunner:
    """Segments what is missing from `output_dir` or has changed, one whole image a thread.

    Under `torchrun` the processes share the images, and the first alone holds the store.
    """

    def __init__(
        self,
        *,
        segmenter: Segmenter,
        dataset: Iterable[Case],
        output_dir: str | os.PathLike[str] | None,
        provenance: dict[str, Any],
        anatomist: Anatomist | None = None,
        anatomy_provenance: dict[str, Any] | None = None,
        file_format: str = "png",
        probability: bool = False,
        overlay: bool = False,
        measure: bool = False,
        fov_diameter_px: float | None = None,
        um_per_px: float | None = None,
    ) -> None:
        if file_format not in MASK_SUFFIXES:
            raise InputError(f"the format must be one of {', '.join(MASK_SUFFIXES)}, not {file_format!r}")
        given = {"fov_diameter_px": fov_diameter_px, "um_per_px": um_per_px}
        self.scale = {name: positive_number(name, value) for name, value in given.items() if value is not None}
        if "um_per_px" in self.scale:
            check_scale(self.scale["um_per_px"], self.scale.get("fov_diameter_px"))
        self.segmenter, self.dataset, self.root = segmenter, dataset, Path(output_dir or "")
        self.anatomist, self.probability = anatomist, probability
        self.output_dir = output_dir
        self.makers = {SEGMENTATION: provenance} | ({ANATOMY: anatomy_provenance} if anatomy_provenance else {})
        self.wishes = Wishes(MASK_SUFFIXES[file_format], overlay, measure, self.scale.get("um_per_px"))
        outputs = {"format": file_format, "probability": probability, "overlay": overlay, "measure": measure}
        self.options = outputs | {"anatomy": bool(anatomist)} | given | self.scale

    def run(self) -> Summary:
        if not self.dataset:
            raise InputError("no input was given")
        if self.output_dir is None:  # not sooner, as MONAI's tools build the evaluator only to look at it
            raise InputError("give an output_dir for the results")
        processes.join(self.segmenter.device)
        with ExitStack() as self._opened:
            jobs, corrections = processes.on_first(self._begin)
            share = jobs[processes.rank() :: processes.world_size()]
            with segmenting(self._predictor(corrections), share, self.segmenter.device) as own:
                updates = processes.gathered(own, len(jobs))
                if processes.rank() == 0:
                    self._store.keep(updates)
                else:
                    list(updates)
            return processes.on_first(lambda: self._store.publish())

    def _predictor(self, corrections: Corrections) -> Predictor:
        deriver = Deriver(self.root, corrections, self.wishes)
        return Predictor(self.segmenter, self.anatomist, self.makers, deriver, self.scale, self.probability)

    @collecting_paused()
    def _begin(self) -> tuple[list[Record], Corrections]:
        """What is left to do, and the folder's corrections."""
        self._store = store = self._opened.enter_context(Store.open(self.root))
        store.admit(self.makers, self.options)
        listed = store.follow(self.dataset)
        ids = {record.id for record in listed}
        refresh(store, [record for record in store.listed() if record.id not in ids])
        corrections = Corrections.of(store)
        predictor = self._predictor(corrections)
        jobs = [record for record in listed if not predictor.is_done(record)]
        if len(jobs) < len(listed):
            logger.info("%d of %d images are already done.", len(listed) - len(jobs), len(listed))
        return jobs, corrections
