"""Which photographs are of one person. Where nobody says, names are read, and doubt joins rather than parts."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from retina_monai.core.case import Case
from retina_monai.imaging.signature import Originals

EYE_MARK = re.compile(r"(?<![a-z])(?:left|right|od|os|le|re|l|r)(?![a-z])")
PERSON_WORDS = "patient|pat|pt|p|pid|person|participant|subject|subj|sub|case"
PERSON = re.compile(rf"(?<![^/])[^/\d]*?(?<![a-z])(?:{PERSON_WORDS})[ _-]?0*(\d+(?:[.-]\d+)*)")
# What tells when or where a photograph was taken, and not of whom.
OCCASION = re.compile(
    rf"""(?<![a-z])(?:
        (?:visit|session|ses|timepoint|follow[ _-]?up|year|month|week|day|round|wave|exam|batch)[ _-]?\d{{1,4}}(?!\d)
        | baseline | follow[ _-]?up | [vt]\d(?!\d)
    )(?![a-z])
    | (?<!\d)(?:19|20)\d\d[._-](?:0\d|1[0-2])[._-][0-3]\d(?!\d)
    | (?<=\d[ _/-])(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d(?!\d)  # a leading 20190301 may be a person's number
    | (?<![^/])(?!(?:{PERSON_WORDS})[ _\d-])[a-z]{{4,}}[ _-]?(?:\d\d?|(?:19|20)\d\d)(?=/[a-z]+/\d+$)  # site2/left/007
    | (?<![^/])(?:19|20)\d\d(?=/[a-z]+/\d\d+$)  # 2019/left/007
    """,
    re.VERBOSE,
)


def subjects_of(cases: list[Case]) -> list[str]:
    """A name for each case's person. Cases are one person's if their names suggest it, or if they are copies."""
    names = [case.subject.casefold() if case.subject else _name(case.id) for case in cases]
    merged: dict[str, str] = {}

    def root(name: str) -> str:
        while name in merged:
            name = merged[name]
        return name

    owners: dict[Hashable, str] = {}
    for place, shared in (*_by_photograph(cases), *_by_name(cases)):
        first, second = sorted([root(owners.setdefault(shared, names[place])), root(names[place])])
        if first != second:
            merged[second] = first
    return list(map(root, names))


def _name(photograph: str) -> str:
    """The id up to its mark of the eye, so that `12_left` joins `12_right`. A subject's side follows from this."""
    parts = [part.strip(" _.-/") for part in EYE_MARK.split(photograph.casefold())]
    return (
        parts[0] if _is_told_before_the_eye(OCCASION.sub("", photograph.casefold())) else "_".join(filter(None, parts))
    )


def _is_told_before_the_eye(name: str) -> bool:
    """A person is told by a number. Without one before the mark, as in `left/007`, it comes after."""
    return any(map(str.isdigit, EYE_MARK.split(name)[0]))


def _by_photograph(cases: list[Case]) -> Iterator[tuple[int, Hashable]]:
    originals = Originals({case.pixel_hash: case.signature for case in cases})
    for place, case in enumerate(cases):
        yield from (
            (place, ("pixels", digest)) for digest in [case.pixel_hash, *originals.of(case.signature)] if digest
        )


def _by_name(cases: list[Case]) -> Iterator[tuple[int, Hashable]]:
    paths = {}
    for place, case in ((place, case) for place, case in enumerate(cases) if not case.subject):
        name = OCCASION.sub("", case.id.casefold().replace("\\", "/"))
        if person := PERSON.search(name):
            yield place, ("person", person[1])
            continue
        name = EYE_MARK.split(name)[0] if _is_told_before_the_eye(name) else EYE_MARK.sub("", name)
        if parts := list(filter(None, ("_".join(re.findall(r"[^\W_]+", part)) for part in name.split("/")))):
            paths[place] = "/".join(parts[:-1]), parts[-1]
    are_folders_people = _are_folders_people(paths.values())
    for place, (folder, name) in paths.items():
        yield place, ("folder", folder) if are_folders_people and folder else ("name", name)


def _are_folders_people(paths: Iterable[tuple[str, str]]) -> bool:
    """Where names recur in several folders, there are more people than cameras, visits or views of each."""
    folders = defaultdict(set)
    for folder, name in paths:
        folders[name].add(folder)
    involved = {folder for found in folders.values() if len(found) > 1 for folder in found}
    return len(involved) > sum(not involved.isdisjoint(found) for found in folders.values())
