"""Keeping all that follows from a row's masks in step with them: their files, the overlay and the measurements."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from retina_monai.core.prediction import LAYERS, VESSELS, Prediction
from retina_monai.datasets.final_labels import FinalLabels
from retina_monai.errors import InputError, root_cause
from retina_monai.io.outputs import MASK_SUFFIXES, encode_mask
from retina_monai.io.overlay import encode_overlay
from retina_monai.store import Draft, Record, Update
from retina_monai.store.names import LAYER_OF, OVERLAY, PROBABILITY
from retina_monai.store.record import MEASUREMENTS, SEGMENTATION, Result
from retina_monai.store.stamps import output_stamp
from retina_monai.workflows import steps
from retina_monai.workflows.corrections import Corrections

FORMAT_OF = {suffix: name for name, suffix in MASK_SUFFIXES.items()}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Wishes:
    """What a run adds to the rows. Whatever a row has already is kept up in any case."""

    suffix: str | None = None  # of the masks
    overlay: bool = False
    measure: bool = False
    um_per_px: float | None = None  # for rows to which no table gave one


class Deriver:
    """Needs no model, and does without the photograph where that is gone."""

    def __init__(self, root: Path, corrections: Corrections, wishes: Wishes | None = None) -> None:
        self.root, self.corrections, self.wishes = root, corrections, wishes or Wishes()
        self.final_labels = FinalLabels()

    def is_done(self, record: Record) -> bool:
        if (result := record.result) is None:
            return True
        label, wishes = self.final_labels.of(record.location), self.wishes
        return not (
            result.fault
            or (label and output_stamp(str(label)) != result.label_stamp)
            or wishes.suffix not in (None, result.suffix)
            or (wishes.overlay and OVERLAY not in result.files)
            or not all(file.stamp and file.shows == _shown(result, ending) for ending, file in result.files.items())
            or self._new_scale(result)
            or steps.is_behind(result)
            or steps.needs_measuring(result, wishes.measure)
        )

    def __call__(self, record: Record) -> Update:
        return self.update(self.drafted(record), record)

    def drafted(self, record: Record) -> Draft:
        return Draft.as_edited(self.root, record)

    def update(self, draft: Draft, earlier: Record) -> Update:
        """Whatever goes wrong with this row alone fails it, and leaves its files as they are."""
        try:
            self.measure(draft)
            self._write(draft)
        except Exception as error:
            message = explain(error)
            if earlier.result:
                return Update(
                    replace(earlier, fault=draft.record.fault, result=replace(earlier.result, fault=message)), []
                )
            return Update(replace(earlier, fault=message), [])
        return draft.stage()

    def measure(self, draft: Draft) -> None:
        """Bring the row's cells up to date, but not its files."""
        self.take_corrections(draft)
        draft.require(VESSELS)
        result = draft.result
        if scale := self._new_scale(result):
            result.findings[SEGMENTATION].values.update(scale)
            result.outdate(MEASUREMENTS)
        steps.follow_anatomy(draft)
        if steps.needs_measuring(result, self.wishes.measure):
            steps.measure(draft)
        result.fault = ""

    def _write(self, draft: Draft) -> None:
        self.write_masks(draft)
        self._write_overlay(draft)
        if not draft.is_current(PROBABILITY, _shown(draft.result, PROBABILITY)):
            draft.result.files.pop(PROBABILITY, None)

    def take_corrections(self, draft: Draft) -> None:
        for refusal in draft.refused.values():
            raise InputError(f"the corrected mask can't be used: {refusal}")
        self.corrections.inherit(draft)
        if label := self.final_labels.of(draft.record.location):
            self.corrections.take_final_label(draft, label)

    def _new_scale(self, result: Result) -> dict[str, object]:
        """As in `segment`, a cohort table overrides the option, and the option a file's header."""
        if self.wishes.um_per_px is None:
            return {}
        values, scale = (
            result.findings[SEGMENTATION].values,
            {"um_per_px": self.wishes.um_per_px, "um_per_px_source": "option"},
        )
        return {} if values["um_per_px_source"] == "table" or scale.items() <= values.items() else scale

    def write_masks(self, draft: Draft) -> None:
        result = draft.result
        result.suffix = self.wishes.suffix or result.suffix
        layers = [layer for layer in LAYERS if result.mask(layer)]
        stale = [f"_{layer}{result.suffix}" for layer in layers] + [name for name in result.files if name in LAYER_OF]
        stale = [ending for ending in dict.fromkeys(stale) if not draft.is_current(ending, _shown(result, ending))]
        if any(not ending.endswith(".png") for ending in stale) and draft.photograph is None:
            result.suffix = ".png"  # the other formats copy the photograph's header
            stale += [ending for layer in layers if not draft.is_current(ending := f"_{layer}.png", result.mask(layer))]
        for ending in dict.fromkeys(stale):
            layer = LAYER_OF[ending]
            suffix, is_lost = ending.removeprefix(f"_{layer}"), ending in result.files and not draft.is_there(ending)
            is_spare = suffix != result.suffix and (is_lost or (suffix != ".png" and draft.photograph is None))
            if is_spare or layer not in layers:
                result.files.pop(ending, None)
                continue
            if is_lost and layer in result.corrected:
                logger.warning(
                    "%s was missing or damaged, so its correction was put back. For the model's mask, delete %s too.",
                    draft.path(ending),
                    draft.kept_copy(layer, result.mask(layer)),
                )
            draft.write(ending, _encode(draft, layer, suffix), result.mask(layer))

    def _write_overlay(self, draft: Draft) -> None:
        result = draft.result
        if draft.is_current(OVERLAY, shows := _shown(result, OVERLAY)):
            return
        if (self.wishes.overlay or draft.is_there(OVERLAY)) and draft.photograph:
            found = Prediction(layers=steps.layers_of(draft), points=steps.points_of(result), field=result.fov)
            zones = [(x, y, radius) for x, y, radius in result.zones]
            draft.write(OVERLAY, encode_overlay(draft.photograph.pixels, found, zones), shows)
        else:
            result.files.pop(OVERLAY, None)


def explain(buried: Exception) -> str:
    """A failed row's message. A fault of the disk, which would fail every row, stops the run instead."""
    if isinstance(error := root_cause(buried), OSError):
        raise error from None
    return str(error) or type(error).__name__


def _shown(result: Result, ending: str) -> str:
    """What the file with this ending should show."""
    if layer := LAYER_OF.get(ending):
        return result.mask(layer)
    if ending == PROBABILITY:
        return result.proposed[VESSELS]
    return " ".join([result.state, *map(str, result.places.values()), *["zones"] * bool(result.zones)])


def _encode(draft: Draft, layer: str, suffix: str) -> bytes:
    if suffix == ".png":
        return draft.png(layer)
    assert draft.photograph
    is_edited = layer in draft.result.corrected
    return encode_mask(draft.layer(layer), draft.photograph, FORMAT_OF[suffix], layer=layer, edited=is_edited)
