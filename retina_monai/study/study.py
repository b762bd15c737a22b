"""The whole analysis, from images to tables and sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from retina_monai.core.columns import Row
from retina_monai.errors import listing
from retina_monai.measure import KEY_COLUMNS
from retina_monai.study.balance import imbalances, mixtures
from retina_monai.study.cohort import Cohort
from retina_monai.study.comparison import Samples, difference_rows, group_rows, samples
from retina_monai.study.design import Design
from retina_monai.study.digest import digest
from retina_monai.study.images import Images
from retina_monai.study.methods import counted, has_repeated_visits, statistical_methods
from retina_monai.study.participants import Participants, average, participant_rows
from retina_monai.study.selection import USED, count_flow, select

FEW = 5  # participants, below which a t-test rests wholly on the values being normal
LEADING_WITHOUT_KEYS = 3


@dataclass(frozen=True, repr=False)
class Study:
    """The four tables are lists of rows, which `pandas.DataFrame` takes. Printed, it shows the main figures."""

    participants: list[Row]
    groups: list[Row]
    differences: list[Row]
    flow: list[Row]
    warnings: list[str]
    methods: str
    leading: dict[str, Samples]  # the participants' values of the key measurements

    def __repr__(self) -> str:
        return digest(self.flow, self.groups, self.differences, self.warnings, list(self.leading))


def analyse(images: Images, design: Design, cameras: list[str]) -> Study:
    """`cameras` names, for each image, the camera or the field size within which its figures compare."""
    cohort = Cohort(images, design)
    is_used = (fates := select(cohort)) == USED
    people = average(cohort, is_used, images.matrix)
    measured = {name: samples(people, images.numeric.index(name), cohort.groups.names) for name in images.measurements}
    differences, uneven = difference_rows(measured), imbalances(cohort, cameras, fates) if cohort.by else []
    keys = [name for name in measured if name in KEY_COLUMNS] or list(measured)[:LEADING_WITHOUT_KEYS]
    return Study(
        participants=participant_rows(cohort, is_used, people),
        groups=group_rows(measured),
        differences=differences,
        flow=count_flow(cohort, fates),
        warnings=[
            *map(str, uneven),
            *mixtures(cohort, cameras, is_used),
            *cohort.doubts(),
            *_cautions(cohort, fates, people),
        ],
        methods=statistical_methods(cohort, fates, differences, uneven),
        leading={name: measured[name] for name in keys},
    )


def _cautions(cohort: Cohort, fates: np.ndarray, people: Participants) -> Iterator[str]:
    if nameless := cohort.inputs(fates == "no_subject"):
        yield f"Left out for want of a subject: {listing(nameless, 5)}."
    if has_repeated_visits(cohort, fates == USED):
        yield "Each participant's visits were averaged. Choose one with --visit, or compare them with --by visit."
    if not cohort.by:
        return
    if partial := cohort.inputs(fates == "no_group"):
        yield f"Left out for want of '{cohort.by}', which the subject's other images have: {listing(partial, 5)}."
    if ungrouped := np.count_nonzero(people.groups < 0):
        yield f"In participants.csv but in no group, as '{cohort.by}' is empty: {counted(ungrouped, 'participant')}."
    if shared := [cohort.subjects.names[code] for code in np.flatnonzero(np.bincount(people.subjects) > 1)]:
        yield (
            f"Some subjects are in several groups: {listing(shared, 5)}. They have a row of participants.csv for "
            f"each, and the tests pair those rows. If '{cohort.by}' should be the same in all their rows, correct it."
        )
    sizes = np.bincount(people.groups[people.groups >= 0], minlength=len(cohort.groups.names))
    if len(sizes) == 1:
        yield f"There is only the group '{cohort.groups.names[0]}', so nothing was compared."
    elif small := [f"{name} ({size})" for name, size in zip(cohort.groups.names, sizes, strict=True) if size < FEW]:
        yield (
            f"Groups of fewer than {FEW} participants: {listing(small)}. Their intervals hold only for normally "
            "distributed values, and it takes two for a test."
        )
