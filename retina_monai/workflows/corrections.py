"""Corrections that reach a row from outside its own files: from MONAI Label, or from a copy of its photograph."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from retina_monai.datasets.labels import read_layers
from retina_monai.errors import unburied
from retina_monai.store import Draft, ResultFolder
from retina_monai.store.stamps import content_of, output_stamp

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Corrections:
    """Those that a folder knew of when a run began."""

    masks: dict[str, dict[str, str]]  # by the photograph's pixel hash, then by layer
    labels: dict[str, str]  # by its digest, the pixel hash that a label was taken for

    @classmethod
    def of(cls, folder: ResultFolder) -> Self:
        return cls(dict(folder.corrections), dict(folder.labels))

    def inherit(self, draft: Draft) -> None:
        """A photograph that comes back, or comes again, gets the corrections that it had."""
        if draft.is_new and not draft.result.corrected:
            draft.inherit(self.masks.get(draft.result.pixel_hash, {}))

    def take_final_label(self, draft: Draft, label: Path) -> None:
        """Once for each version of the label, and not over a later correction."""
        result, stamp = draft.result, output_stamp(str(label))
        if not stamp or stamp == result.label_stamp:
            return
        result.label_stamp, content, saved_ns = stamp, content_of(str(label)), stamp[1]
        owner = self.labels.get(content)
        if owner == result.pixel_hash or saved_ns < result.corrected_ns or draft.photograph is None:
            return
        if owner or saved_ns < draft.record.arrived_ns:
            logger.warning("%s was drawn on another photograph of that name, and is not used.", label)
            return
        with unburied(label):
            layers = read_layers(label, result.fov.mask(tuple(result.shape)))
        result.label_digest = content
        for layer, mask in layers.items():
            draft.keep_proposal(layer)
            draft.correct(layer, mask, at_ns=saved_ns)
