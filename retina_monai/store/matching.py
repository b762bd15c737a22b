"""Which record is which photograph's. Content decides, and a file is read only where its stamp leaves a doubt."""

import os
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

from retina_monai.core.case import Case
from retina_monai.core.threads import map_in_threads
from retina_monai.errors import InputError
from retina_monai.io.photograph import pixel_hash, read_photograph
from retina_monai.store.record import Record, Stamp
from retina_monai.store.stamps import content_of, photograph_stamp

Key = Callable[..., Hashable]


@dataclass(slots=True)
class Sighting:
    """A photograph that the inputs of this run name, with the case that each of them gave."""

    location: str
    stamp: Stamp
    cases: dict[str, Case] = field(default_factory=dict)  # by source
    content: str = ""
    pixel_hash: str = ""
    record: Record | None = None

    @property
    def case(self) -> Case:
        return next(iter(self.cases.values()))

    @property
    def source(self) -> str:
        return next(reversed(self.cases))

    @property
    def cells(self) -> dict[str, str]:
        return {name: cell for case in self.cases.values() for name, cell in (case.cells or {}).items()}


def sight(cases: Iterable[Case]) -> list[Sighting]:
    """Two inputs that name one file share a row, but a table that names it twice gets two."""
    real, sightings = cache(_real_path), dict[tuple[str, int], Sighting]()
    for case in cases:
        source = real(case.source or case.image)
        if case.fault:
            location, stamp = f"{source}: {case.input}", Stamp()
        else:
            folder, separator, name = (path := str(case.image)).rpartition(os.sep)
            location = real(folder + separator).rstrip(os.sep) + os.sep + name
            if not (stamp := photograph_stamp(path, follow_links=False)):
                stamp = photograph_stamp(location := _real_path(path))
        key = location, 0
        while key in sightings and source in sightings[key].cases:
            key = location, key[1] + 1
        if key not in sightings:
            sightings[key] = Sighting(location, stamp)
        sightings[key].cases[source] = case
    return list(sightings.values())


def _real_path(path: str | os.PathLike[str]) -> str:
    return os.path.abspath(path) if "\0" in os.fspath(path) else os.path.realpath(path)


class Matcher:
    """Gives each sighting the record that is its own, if there is one. `left` has the others."""

    def __init__(self, sightings: list[Sighting], records: Iterable[Record]) -> None:
        self.open, self.left, self.has_news = sightings, {record.id: record for record in records}, False
        self._sightings = sightings

    def match_by_content(self) -> None:
        counts = Counter(record.location for record in self.left.values())
        counts.update(seen.location for seen in self.open)
        if twice := {location for location, count in counts.items() if count > 2}:  # their cells tell them apart
            self.pair(
                lambda seen: seen.location in twice and (seen.location, *seen.stamp, *seen.cells.items()),
                lambda one: one.location in twice and one.stamp and (one.location, *one.stamp, *one.cells.items()),
            )
        self.pair(lambda seen: (seen.location, *seen.stamp), lambda one: one.stamp and (one.location, *one.stamp))
        self.has_news = bool(self.open)
        self._match_by_bytes()
        self._match_by_pixels()

    def match_without_content(self, moved: Mapping[str, str]) -> None:
        """A row that failed has none. One whose file is away waits for it, with its result."""
        if not self.open:
            return

        def source(record: Record) -> str:
            return moved.get(latest := next(reversed(record.listings)), latest)

        # Where no other row of a table has the same cells, they tell a participant whose path is wrong or missing.
        counts = Counter((seen.source, *seen.cells.items()) for seen in self._sightings)
        earlier = Counter((source(one), *one.cells.items()) for one in self.left.values())

        def cells_of(one: Record) -> Hashable:
            key = (source(one), *one.cells.items())
            return len(key) > 1 and counts[key] == earlier[key] == 1 and key

        self.pair(lambda seen: (seen.source, *seen.cells.items()), lambda one: not one.result and cells_of(one))
        self.pair(lambda seen: seen.location, lambda one: not one.result and one.location)
        self.pair(lambda seen: not seen.stamp and seen.location, lambda one: not one.is_retired and one.location)
        self.pair(lambda seen: not seen.stamp and (seen.source, *seen.cells.items()), cells_of)
        self.pair(
            lambda seen: not seen.stamp and (seen.source, seen.case.input),
            lambda one: not one.is_retired and (source(one), one.input),
        )
        self.pair(lambda seen: (seen.source, seen.case.place), lambda one: not one.result and (source(one), one.place))

    def pair(self, of_sighting: Key, of_record: Key) -> None:
        """Match those whose keys are equal and not empty, in order."""
        if not self.open:
            return
        waiting = defaultdict[Hashable, deque[Record]](deque)
        for record in self.left.values():
            if key := of_record(record):
                waiting[key].append(record)
        for seen in self.open:
            if records := waiting.get(of_sighting(seen)):
                seen.record = self.left.pop(records.popleft().id)
        self.open = [seen for seen in self.open if seen.record is None]

    def _match_by_bytes(self) -> None:
        known = [record for record in self.left.values() if record.content]
        sizes = {record.size for record in known}
        self._read(_read_bytes, lambda seen: seen.stamp[0] in sizes)
        self._pair_alike(lambda seen: seen.content, lambda record: record.content)

    def _match_by_pixels(self) -> None:
        """A header may have been edited, and format 1 knew a photograph by its pixels alone."""
        known = [record for record in self.left.values() if record.result]
        locations, sizes = {one.location for one in known}, {one.size for one in known if not one.content}

        def read(seen: Sighting) -> None:
            seen.pixel_hash = _pixels_of(seen.location)
            if seen.pixel_hash and not seen.content:
                _read_bytes(seen)

        self._read(read, lambda seen: seen.location in locations or seen.stamp[0] in sizes)
        self._pair_alike(lambda seen: seen.pixel_hash, lambda record: record.result and record.result.pixel_hash)

    def _read(self, read: Callable[[Sighting], None], is_doubtful: Callable[[Sighting], bool]) -> None:
        list(map_in_threads(read, [seen for seen in self.open if seen.stamp and is_doubtful(seen)], "Recognising"))

    def _pair_alike(self, of_sighting: Key, of_record: Key) -> None:
        """A photograph that is also still where it was has not moved: it has a copy, which gets a row of its own."""
        wanted = {of_sighting(seen) for seen in self.open} - {""}

        def pair_by(seen_key: Key, record_key: Key) -> None:
            def key(record: Record) -> Hashable:
                return of_record(record) in wanted and (found := record_key(record)) and (of_record(record), found)

            self.pair(lambda seen: (of_sighting(seen), seen_key(seen)), key)

        pair_by(lambda seen: seen.location, lambda record: record.location)
        pair_by(lambda seen: seen.location, lambda record: record.former_location)
        gone = {
            record.id
            for record in self.left.values()
            if of_record(record) in wanted and (record.is_retired or not is_in_place(record))
        }
        pair_by(lambda seen: seen.case.place, lambda record: (record.id in gone or not record.content) and record.place)
        pair_by(lambda seen: True, lambda record: record.id in gone)


def is_in_place(record: Record) -> bool:
    """Whether the photograph that was segmented is still where it was."""
    if not record.result or not (stamp := photograph_stamp(record.location)) or stamp[0] != record.size:
        return False
    if not record.content:
        return _pixels_of(record.location) == record.result.pixel_hash
    return stamp == record.stamp or content_of(record.location) == record.content


def _read_bytes(seen: Sighting) -> None:
    seen.content = content_of(seen.location)


def _pixels_of(path: str) -> str:
    try:
        return pixel_hash(read_photograph(path).pixels)
    except InputError:
        return ""
