"""Splitting by subject, so that no one's two eyes fall on both sides."""

import hashlib
import logging
import re
from collections.abc import Collection

from retina_monai.core.case import Case
from retina_monai.errors import InputError

EYE_MARK = re.compile(r"(?<![a-z])(?:left|right|od|os|le|re|l|r)(?![a-z])")

logger = logging.getLogger(__name__)


def subject_of(case: Case) -> str:
    """The given subject. Failing that, the id up to its mark of the eye, so that `12_left` joins `12_right`."""
    if subject := case.subject:
        return subject.casefold()
    parts = [part.strip(" _.-/") for part in EYE_MARK.split(case.id.casefold())]
    # A person is told by a number. Without one before the mark, as in `eye_left_12`, it comes after.
    return parts[0] if any(map(str.isdigit, parts[0])) else "_".join(filter(None, parts))


def split_by_subject(
    cases: list[Case], fraction: float, learned: Collection[str] = (), chosen_on: Collection[str] = ()
) -> tuple[list[Case], list[Case]]:
    """Training and validation cases. Each case needs its `pixel_hash`.

    A subject's side depends on its own name alone, so it stays there when more labels are added. A source's own
    validation split comes before that, and so does the side that the starting weights have seen a subject on.
    """
    if unknown := sum(not case.subject for case in cases):
        logger.warning(
            "The subjects of %d images are unknown: each counts as a person of its own, unless names differ only "
            "from a mark of the eye on (12_left, 12_right). A cohort table can give a 'subject' column.",
            unknown,
        )
    groups = _groups(cases)
    if len(groups) < 2:
        raise InputError("training needs labelled images of at least two subjects, one of them for validation")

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


def _groups(cases: list[Case]) -> dict[str, list[Case]]:
    """Cases by subject. Subjects that share a photograph are one."""
    merged: dict[str, str] = {}

    def root(name: str) -> str:
        while name in merged:
            name = merged[name]
        return name

    owners: dict[str, str] = {}
    for case in cases:
        first, second = sorted([root(owners.setdefault(case.pixel_hash, subject_of(case))), root(subject_of(case))])
        if first != second:
            merged[second] = first
    groups: dict[str, list[Case]] = {}
    for case in cases:
        groups.setdefault(root(subject_of(case)), []).append(case)
    return groups


def _draw(subject: str) -> float:
    return int.from_bytes(hashlib.sha256(subject.encode(errors="replace")).digest()[:8]) / 2**64
