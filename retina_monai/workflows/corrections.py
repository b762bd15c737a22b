"""Corrections that reach a row from outside its own files: from MONAI Label, or from a copy of its photograph."""

import logging
from collections.abc import Mapping
from pathlib import Path

from retina_monai.core.prediction import VESSELS
from retina_monai.datasets.labels import read_layers
from retina_monai.errors import unburied
from retina_monai.store import Draft
from retina_monai.store.stamps import content_of, output_stamp

Corrections = Mapping[str, dict[str, str]]  # by the photograph's pixel hash, then by layer

logger = logging.getLogger(__name__)


def inherit(draft: Draft, corrections: Corrections) -> None:
    """A photograph that comes back, or comes again, gets the corrections that it had."""
    result = draft.result
    if draft.is_new:
        for layer, mask in corrections.get(result.pixel_hash, {}).items():
            if draft.kept_copy(layer, mask).is_file():
                draft.keep_proposal(layer)
                result.corrected.setdefault(layer, mask)


def take_final_label(draft: Draft, label: Path, corrections: Corrections) -> None:
    """Once for each version of the label, so that a later correction of the mask itself stays."""
    result, stamp = draft.result, output_stamp(str(label))
    if stamp == result.label_stamp:
        return
    result.label_stamp, content = stamp, content_of(str(label))
    if content == result.label_digest or draft.photograph is None:
        return
    result.label_digest = content
    with unburied(label):
        layers = read_layers(label, result.fov.mask(tuple(result.shape)))
    others = {masks.get(VESSELS) for photograph, masks in corrections.items() if photograph != result.pixel_hash}
    if VESSELS in layers and draft.hold(layers[VESSELS]) in others and layers[VESSELS].any():
        logger.warning("%s was drawn on another photograph of that name, and is not used.", label)
        return
    for layer, mask in layers.items():
        draft.keep_proposal(layer)
        draft.correct(layer, mask)
