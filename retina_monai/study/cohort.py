"""Whose each image is, and in which group."""

from collections.abc import Iterator

import numpy as np

from retina_monai.errors import InputError, listing
from retina_monai.store.table import OWN_COLUMNS
from retina_monai.study.design import Design
from retina_monai.study.images import Images
from retina_monai.study.labels import Labels, alike_subjects, category, decisions_of, misspelt, sides_in

MOST_GROUPS = 12
EVERYONE = "(all)"


class Cohort:
    def __init__(self, images: Images, design: Design) -> None:
        self.images, self.design = images, design
        if not images.measurements:
            raise InputError("it has no measurements; add them with `retina-monai measure DIR --out DIR`")
        self.subject_column, self.visit_column = images.find("subject") or "", images.find("visit") or ""
        self.subjects = Labels.of(images[self.subject_column])
        if not self.subjects.names:
            raise InputError(
                "it has no `subject` column, or an empty one, and whose each image is will not be guessed; give "
                "`segment` a cohort table with that column, or type it into results.csv"
            )
        self.visits = Labels.of(images[self.visit_column], category)
        self.decisions = decisions_of(images)
        self.stated_sides, self.found_sides = sides_in(images["eye"]), sides_in(images["eye_found"])
        self.sides = np.where(self.stated_sides != "", self.stated_sides, self.found_sides)
        self.by = design.by and self._column(design.by)
        self.groups = self._groups()

    def _column(self, wanted: str) -> str:
        if name := self.images.find(wanted) or (wanted == "eye" and self.images.find("eye_found") and wanted):
            return name
        theirs = [name for name in self.images if name not in OWN_COLUMNS or name in ("eye", "camera")]
        raise InputError(f"it has no column '{wanted}'; its columns include {listing(theirs)}")

    def _groups(self) -> Labels:
        if not self.by:
            return Labels([EVERYONE], np.zeros(self.images.count, int), [])
        groups = Labels.of(self.sides.tolist() if self.by == "eye" else self.images[self.by], category)
        if not groups.names:
            raise InputError(f"the column '{self.by}' is empty, so it makes no groups")
        if len(groups.names) > MOST_GROUPS:
            raise InputError(
                f"the column '{self.by}' has {len(groups.names):,} different values, and at most {MOST_GROUPS} groups "
                "are compared; make a column of a few bands, or leave out --by and fit a model to participants.csv"
            )
        return groups

    def doubts(self) -> Iterator[str]:
        """What in the table may be a mistake."""
        if alike := alike_subjects(self.subjects.names):
            pairs = listing([" and ".join(map(repr, names)) for names in alike], 5)
            yield f"Subjects {pairs} count as different people. If they are one, spell them alike."
        if merged := self.groups.merged + (self.visits.merged if self.by != self.visit_column else []):
            yield f"These spellings were taken as one: {listing([' = '.join(map(repr, one)) for one in merged], 5)}."
        for rare, common in misspelt(self.groups):
            yield f"The group '{rare}' is kept apart from '{common}'. If it is misspelt, correct it."
        if clashes := self.inputs((self.sides != self.found_sides) & (self.found_sides != "")):
            yield f"The stated eye was used, but the picture shows the other one, in {listing(clashes, 5)}."
        if strangers := self._copies_of_strangers():
            yield (
                f"The same photograph is listed under two subjects: {listing(strangers, 5)}. The first counts, and a "
                "copy only if it is accepted. Find out whose it is, and reject the other."
            )

    def inputs(self, chosen: np.ndarray) -> list[str]:
        return [self.images["input"][place] for place in np.flatnonzero(chosen)]

    def _copies_of_strangers(self) -> list[str]:
        """Until one of the two is rejected and, if that is the original, its copy is decided on."""
        inputs, owners = self.images["input"], self.subjects.codes
        places = {name: place for place, name in reversed(list(enumerate(inputs)))}
        pairs = [(places[name], copy) for copy, name in enumerate(self.images["duplicate_of"]) if name in places]
        return [
            f"{inputs[original]} and {inputs[copy]}"
            for original, copy in pairs
            if owners[original] != owners[copy]
            and self.decisions[copy] != "rejected"
            and (self.decisions[original], self.decisions[copy]) != ("rejected", "accepted")
        ]
