"""Splitting by subject, so that no one's two eyes fall on both sides."""

import hashlib
import logging
from collections.abc import Collection

from retina_monai.core.case import Case
from retina_monai.datasets.subjects import subjects_of
from retina_monai.errors import InputError

logger = logging.getLogger(__name__)


def split_by_subject(
    cases: list[Case], fraction: float, learned: Collection[str] = (), chosen_on: Collection[str] = ()
) -> tuple[list[Case], list[Case]]:
    """Training and validation cases. Each case needs its `pixel_hash`.

    A subject's side depends on its own name alone, so it stays there when more labels are added. A source's own
    validation split comes before that, and so does the side that the starting weights have seen a subject on.
    """
    if unknown := sum(not case.subject for case in cases):
        logger.warning(
            "The subjects of %d images are unknown, so they are guessed from the names: 12_left and visit2/12_right "
            "count as one person. A cohort table can give a 'subject' column.",
            unknown,
        )
    groups: dict[str, list[Case]] = {}
    for case, subject in zip(cases, subjects_of(cases), strict=True):
        groups.setdefault(subject, []).append(case)
    if len(groups) < 2:
        raise InputError(
            "training needs labelled images of at least two subjects, one of them for validation"
            + (f"; by their names, all of these are of '{next(iter(groups))}'" if unknown > 1 else "")
        )

    def has(name: str, hashes: Collection[str]) -> bool:
        return any(case.pixel_hash in hashes for case in groups[name])

    held = {name for name, group in groups.items() if any(case.split == "validation" for case in group)}
    if not held:
        unlearned = [name for name in groups if not has(name, learned)]
        held = {name for name in unlearned if has(name, chosen_on) or _draw(name) < fraction}
        if len(held) == len(groups):  # nothing left to learn from
            held = {name for name in groups if _draw(name) < fraction} - {max(groups, key=_draw)}
        held = held or {min(unlearned or groups, key=_draw)}
    if len(held) == len(groups):
        raise InputError("every subject is in the validation split, so none is left to train on")
    training = [case for name, group in groups.items() if name not in held for case in group]
    return training, [case for name, group in groups.items() if name in held for case in group]


def _draw(subject: str) -> float:
    return int.from_bytes(hashlib.sha256(subject.encode(errors="replace")).digest()[:8]) / 2**64
