"""Which images count, and at which step each of the others falls."""

import numpy as np

from retina_monai.core.columns import Row
from retina_monai.errors import InputError, listing
from retina_monai.study.cohort import EVERYONE, Cohort
from retina_monai.study.labels import category

# In order: an image falls at the first that applies.
STEPS = {
    "other_visit": "of another visit",
    "no_subject": "without a subject",
    "failed": "that could not be processed",
    "rejected": "rejected on review",
    "flagged": "flagged automatically and not accepted on review",
    "duplicate": "that duplicated another image",
    "not_measured": "without measurements",
    "no_group": "without a group, of participants whose other images had one",
    "eye_unknown": "of an unknown eye",
    "other_eye": "of the other eye",
    "not_best": "of which the participant had a better one",
}
UNUSABLE = ("failed", "rejected", "flagged", "not_measured")  # the steps that follow from the image itself
USED, NO_GROUP = "", "(no group)"


def select(cohort: Cohort) -> np.ndarray:
    """For each image, the step at which it falls, or `USED`."""
    images, eyes = cohort.images, cohort.design.eyes
    statuses, is_doubted = np.array(images["status"]), cohort.decisions != "accepted"
    subjects, has_group = cohort.subjects.codes, cohort.groups.codes >= 0
    falls = {
        "other_visit": ~_of_the_visit(cohort),
        "no_subject": subjects < 0,
        "failed": ~np.isin(statuses, ("ok", "flagged")),
        "rejected": cohort.decisions == "rejected",
        "flagged": (statuses == "flagged") & is_doubted,
        "duplicate": (np.array(images["duplicate_of"], object) != "") & is_doubted,
        "not_measured": ~np.any([np.isfinite(images.numbers(name)) for name in images.measurements], axis=0),
        "no_group": ~has_group & np.isin(subjects, subjects[has_group]),
    }
    if eyes in ("left", "right"):
        if not (cohort.sides != "").any():
            raise InputError("it does not say which eye an image shows; add an `eye` column, or segment with --anatomy")
        falls |= {"eye_unknown": cohort.sides == "", "other_eye": cohort.sides != eyes}
    fates = np.select(list(falls.values()), list(falls), USED).astype(object)
    if eyes == "best":
        fates[_outdone(cohort, np.flatnonzero(fates == USED))] = "not_best"
    if not (fates == USED).any():
        raise InputError(f"no image is left to summarise: {exclusions(fates)}")
    return fates


def _of_the_visit(cohort: Cohort) -> np.ndarray:
    if (visit := cohort.design.visit) is None:
        return np.ones(cohort.images.count, bool)
    meanings = list(map(category, cohort.visits.names))
    if category(visit) not in meanings:
        known = f"its visits are {listing(cohort.visits.names)}" if meanings else "it has no `visit` column"
        raise InputError(f"it has no visit '{visit}'; {known}")
    return cohort.visits.codes == meanings.index(category(visit))


def _outdone(cohort: Cohort, places: np.ndarray) -> np.ndarray:
    """All but the best image of each visit. No measurement has a say, as that would bias it."""
    quality = cohort.images.numbers("sharpness") * cohort.images.numbers("usable_area")
    if np.isnan(quality).all():
        raise InputError("it has no quality figures to choose the best image by, as `segment` did not make its masks")
    places = places[np.argsort(-quality[places], kind="stable")]
    owners = np.column_stack([cohort.subjects.codes, cohort.groups.codes, cohort.visits.codes])[places]
    return np.delete(places, np.unique(owners, axis=0, return_index=True)[1])


def exclusions(fates: np.ndarray) -> str:
    counts = {words: np.count_nonzero(fates == step) for step, words in STEPS.items()}
    return "; ".join(f"{count:,} {words}" for words, count in counts.items() if count)


def count_flow(cohort: Cohort, fates: np.ndarray) -> list[Row]:
    """A row for each group, and one for all."""
    codes, subjects = cohort.groups.codes, cohort.subjects.codes
    members = {name: codes == code for code, name in enumerate(cohort.groups.names)}
    members |= {NO_GROUP: codes < 0} if (codes < 0).any() else {}
    falls = {step: fates == step for step in STEPS}
    is_used = fates == USED
    return [
        {"group": name, "images": int(chosen.sum())}
        | {step: int((chosen & fallen).sum()) for step, fallen in falls.items()}
        | {
            "images_used": int((chosen & is_used).sum()),
            "participants": len(np.unique(subjects[chosen & (subjects >= 0)])),
            "participants_used": len(np.unique(subjects[chosen & is_used])),
        }
        for name, chosen in (members | {EVERYONE: np.ones(len(codes), bool)}).items()
    ]
