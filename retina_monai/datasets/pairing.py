"""The one rule by which a label, a mask or a table's row finds its photograph: by name, never by order."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

Photograph = TypeVar("Photograph", bound=Hashable)
File = TypeVar("File", bound=Hashable)

SPLIT_NAMES = {"train": "train", "training": "train", "val": "validation", "validation": "validation", "test": "test"}


def ending(words: str) -> re.Pattern[str]:
    return re.compile(rf"[ _.-]({words})$", re.IGNORECASE)


LABEL_ENDING = ending("labels?|masks?|gt|seg|segmentation|vessels?|manual1?|1stho|ah|bdp")
MASK_ENDING = ending("pred[^/]*|segmented|bin|binary|out|output|result|2ndho|manual2|vk|bss")


def without_endings(stem: str, endings: Sequence[re.Pattern[str]] = (LABEL_ENDING, MASK_ENDING)) -> list[str]:
    """`a_vessels_pred`, then `a_vessels`, then `a`."""
    found = next(filter(None, (pattern.search(stem) for pattern in endings)), None)
    return [stem, *without_endings(stem[: found.start()], endings)] if found else [stem]


def pair(
    photographs: Mapping[Photograph, Sequence[str]], files: Mapping[File, Sequence[str]], *, anywhere: bool = False
) -> dict[Photograph, list[File]]:
    """The files of each photograph that has any. Both come with their names: paths without suffix, in any case.

    A file goes by the first of its names that a photograph has. Among those of one name, folders decide: each side
    keeps the partners whose folders are most like its own. Ties are all kept, for the caller to refuse.

    Args:
        anywhere: Whether `masks/1` may be the file of `eyes/1`. Otherwise one path must end as the other does.
    """
    index = _Index(photographs, anywhere)
    offers: dict[Photograph, dict[File, float]] = defaultdict(dict)
    for file, names in files.items():
        likeness = next(filter(None, map(index.likeness, names)), {})
        for photograph in _likest(likeness):
            offers[photograph][file] = likeness[photograph]
    return {photograph: _likest(offered) for photograph, offered in offers.items()}


class _Index(Generic[Photograph]):
    def __init__(self, photographs: Mapping[Photograph, Sequence[str]], anywhere: bool) -> None:
        self.anywhere = anywhere
        self.paths = {photograph: [_parts(name) for name in names] for photograph, names in photographs.items()}
        self.folders = {key: {part for path in paths for part in path[:-1]} for key, paths in self.paths.items()}
        self.all_folders = set[str]().union(*self.folders.values())
        self.named: dict[tuple[str, str], list[Photograph]] = defaultdict(list)  # by name and folder, "" for any
        for photograph, paths in self.paths.items():
            for key in {(path[-1], folder) for path in paths for folder in ("", *self.folders[photograph])}:
                self.named[key].append(photograph)

    def likeness(self, name: str) -> dict[Photograph, float]:
        """For each photograph that the name may mean: how many folders they share, or infinity for the same path."""
        path = _parts(name)
        telling = self.all_folders.intersection(path[:-1])  # `visit2/eye` is not the file of `visit1/eye`
        return {
            photograph: float("inf") if path in self.paths[photograph] else len(telling)
            for photograph in min((self.named.get((path[-1], folder), []) for folder in ("", *telling)), key=len)
            if telling <= self.folders[photograph] and self._may_be(path, photograph)
        }

    def _may_be(self, path: tuple[str, ...], photograph: Photograph) -> bool:
        if (splits := _splits(self.folders[photograph])) and _splits(path[:-1]) - splits:
            return False  # FIVES has a `1_A` in both `train` and `test`
        return self.anywhere or any(path[-len(its) :] == its[-len(path) :] for its in self.paths[photograph])


def _parts(name: str) -> tuple[str, ...]:
    return tuple(part for part in name.replace("\\", "/").casefold().split("/") if part not in ("", ".")) or ("",)


def _splits(folders: Iterable[str]) -> set[str]:
    return {SPLIT_NAMES[name] for name in folders if name in SPLIT_NAMES}


def _likest(likeness: Mapping[File, float]) -> list[File]:
    most = max(likeness.values(), default=0)
    return [partner for partner, value in likeness.items() if value == most]
