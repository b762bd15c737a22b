"""A row that a page is showing, with all that was read and traced for it, so that a click need not wait for that."""

from functools import cached_property
from pathlib import Path

from retina_monai.core.prediction import ARTERIES, VESSELS
from retina_monai.measure import EyeMeasurements
from retina_monai.measure.courses import Course
from retina_monai.store import Draft, Record
from retina_monai.workflows.steps import measurements_of


class Opened:
    def __init__(self, root: Path, record: Record, earlier: "Opened | None" = None) -> None:
        """`earlier` is of the same row."""
        self.draft: Draft = earlier.draft.continued(record) if earlier and record.result else Draft(root, record)
        self.basis = _basis(record)
        if earlier and earlier.basis == self.basis and "measurements" in vars(earlier):
            self.measurements = earlier.measurements

    @property
    def has_masks(self) -> bool:
        record = self.draft.record
        return record.result is not None and not (record.fault or record.result.fault)

    @cached_property
    def measurements(self) -> EyeMeasurements:
        return measurements_of(self.draft)

    @cached_property
    def courses(self) -> list[Course]:
        return self.measurements.courses() if self.has_masks else []

    def clickable(self) -> dict[int, str]:
        """The kind of each segment that can be changed. Where there are arteries and veins, it must be one of them."""
        is_divided = self.has_masks and bool(self.draft.result.mask(ARTERIES))
        return {number: one.kind for number, one in enumerate(self.courses) if is_divided != (one.kind == VESSELS)}

    def note(self, measurements: EyeMeasurements) -> None:
        """Those of the draft as it has become."""
        self.basis, self.measurements = _basis(self.draft.record), measurements


def _basis(record: Record) -> object:
    return record.result and (record.result.state, record.result.places)
