"""Running the models on one row's photograph, where the row needs them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from retina_monai.core.findings import Findings
from retina_monai.core.prediction import LAYERS, VESSELS
from retina_monai.errors import InputError
from retina_monai.inference import Anatomist, Segmentation, Segmenter
from retina_monai.io.optics import field_cells
from retina_monai.io.outputs import encode_probability
from retina_monai.io.photograph import pixel_hash
from retina_monai.store import Draft, Record, Update
from retina_monai.store.names import PROBABILITY
from retina_monai.store.record import ANATOMY, DIVISION, LANDMARKS, MEASUREMENTS, SEGMENTATION, Result, Scale
from retina_monai.store.runs import Maker, maker_id
from retina_monai.store.stamps import content_of, photograph_stamp
from retina_monai.workflows.deriving import Deriver, explain

CHANGED = "the file changed during the run; give the same command again"


@dataclass(frozen=True)
class Predictor:
    """`scale` is the run's, for the photographs to which no table gives one."""

    segmenter: Segmenter
    anatomist: Anatomist | None
    makers: Mapping[str, Maker]
    deriver: Deriver
    scale: Scale
    probability: bool

    @cached_property
    def _maker_ids(self) -> dict[str, str]:
        return {step: maker_id(maker) for step, maker in self.makers.items()}

    def is_done(self, record: Record) -> bool:
        if not record.location:  # a table's row without a path
            return True
        if record.fault or self._needs_vessels(record) or (self.anatomist and _lacks_anatomy(record)):
            return False
        return self.deriver.is_done(record)

    def _needs_vessels(self, record: Record) -> bool:
        if not record.result or not record.stamp or record.result.scale != self.scale | record.scale:
            return True
        return self.probability and not (PROBABILITY in record.files and record.files[PROBABILITY].stamp)

    def __call__(self, record: Record) -> Update:
        try:
            draft = self.deriver.drafted(record)
            draft.record.fault = ""
            if not draft.refused:
                draft.forget_lost_corrections()
                if self._needs_vessels(draft.record) or not draft.has(VESSELS):
                    self._segment(draft)
                self.deriver.take_corrections(draft)
                if self.anatomist and (_lacks_anatomy(draft.record) or not all(map(draft.has, LAYERS))):
                    self._find_anatomy(draft, self.anatomist)
        except Exception as error:
            return Update(replace(record, fault=explain(error)), [])
        return self.deriver.update(draft, record)

    def _segment(self, draft: Draft) -> None:
        record = draft.record
        scale, stamp = self.scale | record.scale, photograph_stamp(record.location)
        found = self.segmenter({"image": record.location, **scale})
        content, pixels = content_of(record.location), pixel_hash(found.picture.pixels)
        if stamp != photograph_stamp(record.location) or (record.result and record.result.pixel_hash != pixels):
            raise InputError(CHANGED)
        record.stamp, record.size, record.content = stamp, stamp[0], content
        record.result = result = record.result or Result(pixels, list(found.mask.shape))
        result.outline = json.dumps(found.field.outline.tolist(), separators=(",", ":"))
        about = self._describe(record, found)
        if (
            result.scale == scale
            and (earlier := result.findings.get(SEGMENTATION))
            and earlier.values["um_per_px_source"] == "option"
        ):
            about |= {
                name: earlier.values[name] for name in ("um_per_px", "um_per_px_source")
            }  # `measure` may have set it
        result.is_scale_known, result.scale, draft.photograph = found.field.is_scale_known, scale, found.picture
        result.findings[SEGMENTATION] = Findings(about) | found.findings
        result.outdate(ANATOMY, LANDMARKS, MEASUREMENTS)
        if draft.propose(VESSELS, found.mask):  # the same mask again stays its first maker's
            result.makers[SEGMENTATION] = self._maker_ids[SEGMENTATION]
        if self.probability or draft.is_there(PROBABILITY):
            draft.write(PROBABILITY, encode_probability(found.scores, found.levels), result.proposed[VESSELS])

    def _find_anatomy(self, draft: Draft, anatomist: Anatomist) -> None:
        if draft.photograph is None:
            raise InputError(CHANGED)
        result = draft.result
        found = anatomist(draft.photograph, result.fov, draft.layer(VESSELS))
        changes = [draft.propose(layer, mask) for layer, mask in found.layers.items()]
        if any(changes):
            result.makers[ANATOMY] = self._maker_ids[ANATOMY]
        result.findings[ANATOMY] = found.findings
        result.points = {name: list(point) for name, point in found.points.items()}
        result.bases[ANATOMY] = result.bases[DIVISION] = result.mask(VESSELS)
        result.outdate(LANDMARKS, MEASUREMENTS)

    def _describe(self, record: Record, found: Segmentation) -> dict[str, object]:
        source = "table" if "um_per_px" in record.scale else "option" if "um_per_px" in self.scale else "dicom"
        return {
            "eye": found.picture.eye,
            "camera": found.picture.camera,
            **field_cells(found.picture, found.field),
            "um_per_px": found.um_per_px,
            "um_per_px_source": source if found.um_per_px else "",
        }


def _lacks_anatomy(record: Record) -> bool:
    """The model sees the vessel mask, so it is asked again when that has changed."""
    return not record.result or record.result.bases.get(ANATOMY) != record.result.mask(VESSELS)
