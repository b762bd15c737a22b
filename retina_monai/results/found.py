"""Finding the masks to measure, and what `segment` recorded of them."""

import logging
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from retina_monai.datasets.masks import mask_ids
from retina_monai.errors import InputError, listing
from retina_monai.io.files import find_images, split_suffix
from retina_monai.results.folder import RUN_FILE, TABLE_FILE, find_run
from retina_monai.results.names import OUTPUT_ENDING, read_claims
from retina_monai.results.recorded import REPORT_FILE, Entry, read_entries
from retina_monai.results.records import read_records
from retina_monai.results.table import with_user_columns

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class OwnMask:
    """One that `segment` wrote into `run`. A photograph that it failed on has an entry and no `path`."""

    path: Path | None
    run: Path
    entry: Entry


@dataclass(frozen=True, slots=True)
class OtherMask:
    path: Path
    name: str  # as the user knows it
    id: str


class MaskFinder:
    """Reads each result folder once, however many of its masks are named."""

    def __init__(self) -> None:
        self.entries = cache(read_entries)
        self._run_around = cache(lambda folder: find_run(folder / TABLE_FILE))
        self._claims, self._records = cache(read_claims), cache(read_records)
        self._by_folder = cache(self._index)
        self._photographs = cache(lambda run: {Path(claim["source"]).name for claim in self._claims(run).values()})
        self._by_stem = cache(lambda run: {entry.record.stem: entry for entry in self.entries(run) if entry.record})

    def find(self, sources: list[Path]) -> list[OwnMask | OtherMask]:
        found: dict[object, OwnMask | OtherMask] = {}
        for source in sources:
            if not source.exists():
                raise InputError(f"{source} does not exist")
            for mask in self._in_folder(source, len(sources) > 1) if source.is_dir() else self._in_file(source):
                found.setdefault(id(mask.entry) if isinstance(mask, OwnMask) else mask.path, mask)
        if not (masks := _without_side_pictures(list(found.values()))):
            raise InputError(f"no masks were found in {listing(sources)}" if sources else "no mask was given")
        return masks

    def _in_file(self, source: Path) -> list[OwnMask | OtherMask]:
        path = source.parent.resolve() / source.name
        if run := self._run_around(path.parent):
            stem = self._claimed_stem(path, run)
            is_page = path.parent == run and path.name in (RUN_FILE, TABLE_FILE, REPORT_FILE)
            if is_page or (stem and _kind(path) != "vessels"):  # from a shell's `*`
                return []
            if stem and (entry := self._entry(run, stem)) and "mask" in entry.as_segmented():
                return [OwnMask(path, run, entry)]
        return [OtherMask(path, source.as_posix(), split_suffix(Path(path.name))[0])]

    def _in_folder(self, source: Path, with_folder: bool) -> list[OwnMask | OtherMask]:
        folder = source.resolve()
        files = list(find_images(folder))
        runs = dict.fromkeys(map(self._run_around, [folder, *(path.parent for path in files)]))
        own = [mask for run in runs if run for mask in self._recorded_below(folder, run)]
        listed, covered = {mask.path for mask in own}, {mask.run for mask in own}
        others, strays = [], []
        for path in files:
            run = self._run_around(path.parent)
            if run not in covered:
                others += [] if run and self._claimed_stem(path, run) else [path]
            elif path not in listed and _kind(path) in ("vessels", "") and path.name not in self._photographs(run):
                strays.append(path)
        if strays:
            logger.warning("Not among the run's masks, so measured only when named: %s", listing(strays, 5))
        prefix = source if with_folder else Path()
        names = {path: (prefix / path.relative_to(folder)).as_posix() for path in others}
        return [*own, *(OtherMask(path, names[path], key) for path, key in mask_ids(folder, others).items())]

    def _recorded_below(self, folder: Path, run: Path) -> list[OwnMask]:
        below = folder.relative_to(run).parts if folder.is_relative_to(run) else ()
        return self._by_folder(run).get(below, [])

    def _index(self, run: Path) -> dict[tuple[str, ...], list[OwnMask]]:
        """A run's masks, under each of the folders that they lie below."""
        index = defaultdict(list)
        for entry in self.entries(run):
            if record := entry.record:
                mask = OwnMask(run / record.row["mask"] if "mask" in record.row else None, run, entry)
                parts = tuple(record.stem.split("/"))
                for depth in range(len(parts)):
                    index[parts[:depth]].append(mask)
        return index

    def _entry(self, run: Path, stem: str) -> Entry | None:
        if stem not in self._by_stem(run) and (record := self._records(run).get(stem)):
            # Its photograph is gone, so the table had stopped listing it.
            self._by_stem(run)[stem] = Entry(with_user_columns(record.row, record.columns), record)
            self.entries(run).append(self._by_stem(run)[stem])
        return self._by_stem(run).get(stem)

    def _claimed_stem(self, path: Path, run: Path) -> str | None:
        stem, is_output = OUTPUT_ENDING.subn("", path.relative_to(run).as_posix())
        return stem if is_output and stem in self._claims(run) else None


def _kind(path: Path) -> str:
    """`vessels`, `probability` or `overlay` for a file that is named like an output of `segment`."""
    return ending[1].lower() if (ending := OUTPUT_ENDING.search(path.name)) else ""


def _without_side_pictures(masks: list[OwnMask | OtherMask]) -> list[OwnMask | OtherMask]:
    """Overlays and probability maps that were copied along with their masks, away from the records."""
    paths = [mask.path for mask in masks if isinstance(mask, OtherMask) and _kind(mask.path)]
    stems = {OUTPUT_ENDING.sub("", str(path)) for path in paths if _kind(path) == "vessels"}
    beside = {path for path in paths if _kind(path) != "vessels" and OUTPUT_ENDING.sub("", str(path)) in stems}
    return [mask for mask in masks if mask.path not in beside]
