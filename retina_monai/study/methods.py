"""A paper's sentences on how the images became a comparison of groups."""

from collections.abc import Iterator

import numpy as np

from retina_monai import __version__
from retina_monai.core.columns import Row
from retina_monai.errors import listing
from retina_monai.study.balance import Imbalance
from retina_monai.study.cohort import Cohort
from retina_monai.study.comparison import FURTHER, KEY, tests_of
from retina_monai.study.design import EYE_RULES
from retina_monai.study.selection import USED, exclusions
from retina_monai.study.statistics import OVERLAPPING, PAIRED, WELCH

TESTS = {
    WELCH: "Welch's t-test, for groups with no participant in common",
    PAIRED: "the paired t-test, for groups of the same participants",
    OVERLAPPING: "the partially overlapping samples t-test (Derrick et al. 2017), for groups that shared some "
    "participants",
}


def counted(count: int | np.integer, noun: str) -> str:
    return f"{count:,} {noun}{'s' * int(count != 1)}"


def statistical_methods(cohort: Cohort, fates: np.ndarray, differences: list[Row], uneven: list[Imbalance]) -> str:
    sentences = [*_selection(cohort, fates), *_reduction(cohort, fates == USED), *_testing(cohort, differences)]
    if uneven:
        sentences.append(f"The groups also differed in {'; in '.join(one.what for one in uneven)}.")
    return " ".join([*sentences, f"The analysis was made with retina-monai {__version__}."])


def _selection(cohort: Cohort, fates: np.ndarray) -> Iterator[str]:
    is_used, subjects = fates == USED, cohort.subjects
    given = f"{counted(len(fates), 'image')} of {counted(len(subjects.names), 'participant')}"
    if is_used.all():
        yield f"All {given} were analysed."
    else:
        people = counted(len(np.unique(subjects.codes[is_used])), "participant")
        yield f"Of {given}, these were left out: {exclusions(fates)}."
        yield f"That left {counted(is_used.sum(), 'image')} of {people}."
    is_doubtful = (np.array(cohort.images["status"]) == "flagged") | (np.array(cohort.images["duplicate_of"]) != "")
    if kept := np.count_nonzero(is_used & is_doubtful):
        yield f"This includes {counted(kept, 'flagged or duplicate image')} accepted on review."


def _reduction(cohort: Cohort, is_used: np.ndarray) -> Iterator[str]:
    design = cohort.design
    if design.visit is not None:
        yield f"Only the visit '{design.visit}' was used."
    if design.eyes == "mean" and len(np.unique(cohort.subjects.codes[is_used])) == is_used.sum():
        yield "Each participant contributed one image."
        return
    yield EYE_RULES[design.eyes]
    if design.eyes != "best":
        if found := np.count_nonzero(is_used & (cohort.sides != cohort.stated_sides)):
            yield f"For {counted(found, 'image')}, laterality was not stated and was found from the disc and the fovea."
        if unknown := np.count_nonzero(is_used & (cohort.sides == "")):
            yield (
                f"Laterality was unknown for {counted(unknown, 'image')}; a participant's images of this kind were "
                "averaged as one eye."
            )
    if has_repeated_visits(cohort, is_used):
        yield "This was done for each visit, and a participant's visits were then averaged."


def has_repeated_visits(cohort: Cohort, is_used: np.ndarray) -> bool:
    """Whether any participant's row is a mean over visits."""
    keys = np.column_stack([cohort.subjects.codes, cohort.groups.codes, cohort.visits.codes])[is_used]
    return bool(cohort.visits.names) and len(np.unique(keys, axis=0)) > len(np.unique(keys[:, :2], axis=0))


def _testing(cohort: Cohort, differences: list[Row]) -> Iterator[str]:
    yield "Values that could not be measured were left out of each mean, and none was imputed."
    yield "The participant was the unit of analysis. Means are given with 95% confidence intervals (t distribution)."
    if not (tests := [words for test, words in TESTS.items() if any(row["test"] == test for row in differences)]):
        return
    if any(row["n_both"] for row in differences):
        yield "A participant whose images fell into several groups had one value in each."
    tested = {row[side] for row in differences if row["test"] for side in ("group", "reference")}
    groups = [name for name in cohort.groups.names if name in tested]
    yield (
        f"The groups ({listing(groups)}) were compared in pairs, by the difference of their means, with "
        f"two-sided tests and no adjustment for covariates: {'; '.join(tests)}."
    )
    yield count_of_tests(differences)
    yield "P values were adjusted within each of these two families by Holm's method; the intervals were not."


def count_of_tests(differences: list[Row]) -> str:
    key, further = tests_of(differences, KEY), tests_of(differences, FURTHER)
    names = [len({row["measurement"] for row in rows}) for rows in (key, further)]
    return (
        f"The number of tests was {len(key) + len(further):,}: {len(key):,} on {counted(names[0], 'key measurement')}, "
        f"and {len(further):,} on {counted(names[1], 'further measurement')}."
    )
