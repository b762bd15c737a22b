"""Where groups differ in something other than their eyes that moves the measurements."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from retina_monai.errors import listing
from retina_monai.imaging import quality
from retina_monai.measure import KEY_COLUMNS
from retina_monai.study.cohort import Cohort
from retina_monai.study.comparison import Samples, pairs, samples
from retina_monai.study.participants import average
from retina_monai.study.selection import UNUSABLE, USED

LEAST_GAP = 0.05  # of a share, or of a figure's size; a large study would find any gap significant
# Gaps that need no test. A small study would find none significant, and one that chance made does the same harm.
GLARING_SHARE, GLARING_SDS = 0.5, 0.8
MOST_KINDS = 8
CAMERA = "camera or field size"
KINDS = {"centring": "centring", "width_method": "source of widths"}


@dataclass(frozen=True)
class Imbalance:
    what: str
    figures: str

    def __str__(self) -> str:
        return f"The groups differ in {self.what} ({self.figures}). That alone can move the measurements."


def kinds_of(cohort: Cohort, cameras: list[str], is_used: np.ndarray) -> dict[str, tuple[np.ndarray, list[str]]]:
    """For each condition in which the used images are not all alike: every image's kind, and the commonest kinds."""
    cells = {CAMERA: cameras} | {what: cohort.images[name] for name, what in KINDS.items()}
    columns = {what: np.array(own, object) for what, own in cells.items()}
    ranked = {what: Counter(filter(None, column[is_used])).most_common() for what, column in columns.items()}
    return {what: (columns[what], [kind for kind, _ in kinds]) for what, kinds in ranked.items() if len(kinds) > 1}


def mixtures(cohort: Cohort, cameras: list[str], is_used: np.ndarray) -> Iterator[str]:
    for what, (_, kinds) in kinds_of(cohort, cameras, is_used).items():
        moved = "CRAE, CRVE, AVR and branching coefficients" if what == KINDS["width_method"] else "Figures"
        yield (
            f"The images differ in {what}: {listing(kinds, 5)}. {moved} don't compare directly across these; "
            "analyse each on its own, or adjust for it."
        )


def imbalances(cohort: Cohort, cameras: list[str], fates: np.ndarray) -> list[Imbalance]:
    """Participants are the units here too."""
    images, is_used, is_unusable = cohort.images, fates == USED, np.isin(fates, UNUSABLE)

    def check(what: str, traits: dict[str, np.ndarray], chosen: np.ndarray = is_used) -> Iterator[Imbalance]:
        """Traits that are true or false are shares."""
        if not traits:
            return
        people = average(cohort, chosen, np.column_stack(list(traits.values())).astype(float))
        found = []
        for column, (name, trait) in enumerate(traits.items()):
            by_group, is_share = samples(people, column, cohort.groups.names), trait.dtype == bool
            if _differ(by_group, is_share, len(traits)):
                found.append(f"{name}: {_means(by_group, '.0%' if is_share else '.3g')}")
        if found:
            yield Imbalance(what, "; ".join(found[:3]))

    found: list[Imbalance] = []
    for what, (column, kinds) in kinds_of(cohort, cameras, is_used).items():
        found += check(what, {kind: column == kind for kind in kinds[: MOST_KINDS if len(kinds) > 2 else 1]})
    found += check("image quality", {name: images.numbers(name) for name in quality.FIGURES})
    # An image that only the rule for the eyes has set aside was usable.
    is_eligible = is_used | is_unusable | np.isin(fates, ("eye_unknown", "other_eye", "not_best"))
    found += check("the share of images left out", {"failed, rejected or flagged": is_unusable}, is_eligible)
    empty = {name: np.isnan(images.numbers(name)) for name in images.measurements if name in KEY_COLUMNS}
    found += check("the share of empty values", {name: cells for name, cells in empty.items() if cells[is_used].any()})
    found += check("the share of corrected masks", {"corrected": np.array(images["edited"], object) != ""})
    return found


def _differ(by_group: Samples, is_share: bool, traits: int) -> bool:
    compared = [pair for pair in pairs(by_group) if min(pair[2].n, pair[2].n_reference) > 1]
    for group, reference, found in compared:
        gap, size = abs(found.difference or 0), 1 if is_share else abs(np.nanmean(by_group[reference]))
        spread = np.sqrt(np.mean([np.nanvar(by_group[name], ddof=1) for name in (group, reference)]))
        is_glaring = gap >= (GLARING_SHARE if is_share else GLARING_SDS * spread)
        if gap > LEAST_GAP * size and (is_glaring or found.p is None or found.p * len(compared) * traits < 0.05):
            return True
    return False


def _means(by_group: Samples, form: str) -> str:
    known = {group: values for group, values in by_group.items() if np.isfinite(values).any()}
    return ", ".join(f"{np.nanmean(values):{form}} in {group}" for group, values in known.items())
