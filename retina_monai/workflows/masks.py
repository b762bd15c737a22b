"""Finding the masks to measure: those that `segment` has a record of, and anyone else's."""

import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from retina_monai.core.prediction import DISC, LAYERS, VESSELS
from retina_monai.datasets.masks import eye_of, layer_of, mask_ids
from retina_monai.errors import InputError, listing
from retina_monai.io.files import find_images, split_suffix
from retina_monai.store import Record, ResultFolder, find_folder
from retina_monai.store.names import (
    LAYER_OF,
    LOCK,
    OUTPUT_ENDING,
    RECORDS,
    REPORT_FILE,
    RUN_FILE,
    SEGMENTS_FILE,
    TABLE_FILE,
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class OwnMask:
    """A row of a result folder, even one that failed."""

    folder: ResultFolder
    record: Record


@dataclass(frozen=True, slots=True)
class OtherMask:
    path: Path
    name: str  # as the user knows it
    id: str
    below: Path  # the folder that the id starts from
    layers: tuple[tuple[str, Path], ...] = ()  # all the files of its eye, once `by_eye` has gathered them


class MaskFinder:
    """Reads each result folder once, with `read`, however many of its masks are named."""

    def __init__(self, read: Callable[[Path], ResultFolder]) -> None:
        self._read = cache(read)
        self._root_around = cache(lambda folder: find_folder(folder / TABLE_FILE))
        self._by_folder = cache(self._index)
        self._by_file = cache(
            lambda root: {root / (one.stem + ending): one for one in self._read(root).listed() for ending in one.files}
        )
        self._photographs = cache(lambda root: {Path(one.location).name for one in self._read(root).listed()})

    def find(self, sources: list[Path]) -> list[OwnMask | OtherMask]:
        found: dict[object, OwnMask | OtherMask] = {}
        for source in sources:
            if not source.exists():
                raise InputError(f"{source} does not exist")
            for mask in self._in_folder(source, len(sources) > 1) if source.is_dir() else self._in_file(source):
                found.setdefault(id(mask.record) if isinstance(mask, OwnMask) else mask.path, mask)
        if not (masks := _without_side_pictures(list(found.values()))):
            raise InputError(f"no masks were found in {listing(sources)}" if sources else "no mask was given")
        return masks

    def _in_file(self, source: Path) -> list[OwnMask | OtherMask]:
        path = source.parent.resolve() / source.name
        if root := self._root_around(path.parent):
            if record := self._by_file(root).get(path):
                return [OwnMask(self._read(root), record)] if _layer(path) else []  # an overlay, from a shell's `*`
            if path.parent == root and path.name in (RUN_FILE, TABLE_FILE, SEGMENTS_FILE, REPORT_FILE, LOCK):
                return []
        return [OtherMask(path, source.as_posix(), split_suffix(Path(path.name))[0], path.parent)]

    def _in_folder(self, source: Path, with_folder: bool) -> list[OwnMask | OtherMask]:
        folder = source.resolve()
        files = list(find_images(folder))
        roots = dict.fromkeys(map(self._root_around, [folder, *(path.parent for path in files)]))
        own = [mask for root in roots if root for mask in self._recorded_below(folder, root)]
        covered = {mask.folder.root.resolve() for mask in own}
        others, strays = [], []
        for path in files:
            root = self._root_around(path.parent)
            if root and (path in self._by_file(root) or path.is_relative_to(root / RECORDS)):
                continue
            if root not in covered:
                others.append(path)
            elif not _is_side_picture(path) and path.name not in self._photographs(root):
                strays.append(path)
        if strays:
            logger.warning("Not among the run's masks, so measured only when named: %s", listing(strays, 5))
        prefix = source if with_folder else Path()
        names = {path: (prefix / path.relative_to(folder)).as_posix() for path in others}
        return [*own, *(OtherMask(path, names[path], key, folder) for path, key in mask_ids(folder, others).items())]

    def _recorded_below(self, folder: Path, root: Path) -> list[OwnMask]:
        below = folder.relative_to(root).parts if folder.is_relative_to(root) else ()
        return self._by_folder(root).get(below, [])

    def _index(self, root: Path) -> dict[tuple[str, ...], list[OwnMask]]:
        """A result folder's masks, under each of the folders that they lie below."""
        index, folder = defaultdict(list), self._read(root)
        for record in folder.listed():
            parts = tuple(record.stem.split("/"))
            for depth in range(len(parts)):
                index[parts[:depth]].append(OwnMask(folder, record))
        return index


def by_eye(masks: list[OwnMask | OtherMask]) -> list[OwnMask | OtherMask]:
    """One entry for the layers of an eye. Two vessel masks of one eye stay two, and each gets its other layers."""
    eyes = defaultdict[tuple[Path, str], list[tuple[str, Path]]](list)
    for mask in masks:
        if isinstance(mask, OtherMask):
            eyes[mask.below, eye_of(mask.id)].append((layer_of(mask.id), mask.path))
    gathered: dict[Path, tuple[tuple[str, Path], ...]] = {}
    for files in eyes.values():
        first = min((layer for layer, _ in files), key=LAYERS.index)
        others = [file for file in files if file[0] != first]
        name = VESSELS if first == DISC else first  # alone, `12_disc` is the vessels of a photograph of the disc
        gathered |= {path: ((name, path), *others) for layer, path in files if layer == first}
    kept = [mask for mask in masks if isinstance(mask, OwnMask) or mask.path in gathered]
    return [mask if isinstance(mask, OwnMask) else replace(mask, layers=gathered[mask.path]) for mask in kept]


def _layer(path: Path) -> str | None:
    return LAYER_OF.get(ending[0].lower()) if (ending := OUTPUT_ENDING.search(path.name)) else None


def _is_side_picture(path: Path) -> bool:
    return bool(OUTPUT_ENDING.search(path.name)) and not _layer(path)


def _without_side_pictures(masks: list[OwnMask | OtherMask]) -> list[OwnMask | OtherMask]:
    """Overlays and probability maps that were copied along with their masks, away from the records."""
    paths = [mask.path for mask in masks if isinstance(mask, OtherMask)]
    stems = {OUTPUT_ENDING.sub("", str(path)) for path in paths if _layer(path)}
    beside = {path for path in paths if _is_side_picture(path) and OUTPUT_ENDING.sub("", str(path)) in stems}
    return [mask for mask in masks if isinstance(mask, OwnMask) or mask.path not in beside]
