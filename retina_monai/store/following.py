"""Bringing the rows into line with the inputs of a run, and leaving other inputs' rows as they are."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from retina_monai.core.case import Case
from retina_monai.store.format1 import UNKNOWN_TABLE
from retina_monai.store.matching import Matcher, Sighting, moved_along, sight
from retina_monai.store.names import RETIRED, Stems
from retina_monai.store.record import Listing, Record
from retina_monai.store.table import as_key

EARLIER = " (earlier)"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """The records as they should be. Those that were given are not touched."""

    listed: list[Record]  # by this run's inputs, in their order
    others: list[Record]
    removed: list[Record]


def follow(cases: Iterable[Case], records: dict[int, Record], root: Path, first_id: int) -> Plan:
    home, sightings = os.path.realpath(root), sight(cases)
    matcher = Matcher(sightings, records.values(), home)
    matcher.match()
    moved = _moved_inputs(sightings, home)
    matcher.pair(  # a file that failed moves with its input
        lambda seen: (next(iter(seen.cases)), seen.case.place),
        lambda record: not record.result and (moved.get(next(iter(record.listings), "")), record.place),
    )
    rerun = _Rerun(sightings, records.values(), moved)
    ids = count(first_id)
    listed = [rerun.listed(seen, seen.record or Record(next(ids)), home) for seen in sightings]
    left = {record.id: rerun.unlisted(record) for record in matcher.left.values()}
    others = list(filter(None, left.values()))
    _name(listed, sightings, others, records, root)
    return Plan(listed, others, [records[number] for number, record in left.items() if record is None])


def _moved_inputs(sightings: list[Sighting], home: str) -> dict[str, str]:
    """For each earlier input whose photographs have turned up under another path, that path."""
    pairs = {
        (earlier, source): seen.record
        for seen in sightings
        if seen.record
        for earlier in seen.record.listings
        if earlier not in seen.cases
        for source in seen.cases
    }
    return {
        earlier: source
        for (earlier, source), record in pairs.items()
        if not os.path.exists(earlier) or not record.home or moved_along(earlier, record, home) == source
    }


class _Rerun:
    """Decides which listings this run replaces, and what becomes of a row that it leaves without one."""

    def __init__(self, sightings: list[Sighting], records: Iterable[Record], moved: dict[str, str]) -> None:
        self.moved, self.named = moved, defaultdict[str, set[str]](set)
        self.tables, self.occupied = set[str](), {seen.location for seen in sightings}
        for seen in sightings:
            for source, case in seen.cases.items():
                self.named[source].add(seen.location)
                if case.cells is not None:
                    self.tables.add(source)
        earlier = Counter(source for one in records if one.result and not one.is_retired for source in one.listings)
        found = Counter(
            source for seen in sightings if seen.record and seen.record.result for source in seen.record.listings
        )
        # A table that has moved is known by its name and its rows.
        self.same = {source: source for source in self.named}
        for old, new in moved.items():
            is_namesake = os.path.basename(old) in (os.path.basename(new), UNKNOWN_TABLE)
            if new in self.tables and is_namesake and 2 * found[old] >= earlier[old]:
                self.same[old] = new
        self.refilled = {
            source for source in self.named.keys() - self.tables if earlier[source] > 1 and not found[source]
        }
        for source in self.refilled:
            logger.warning(
                "%s holds none of its %d earlier photographs, so it counts as a new batch, and their rows stay.",
                source,
                earlier[source],
            )

    def listed(self, seen: Sighting, record: Record, home: str) -> Record:
        listings = {source: _listing(case) for source, case in seen.cases.items()}
        if seen.stamp and (seen.stamp, seen.location, home, listings) == (
            record.stamp,
            record.location,
            record.home,
            record.listings,
        ):
            return record
        has_moved, has_table = seen.location != record.location, not self.tables.isdisjoint(seen.cases)

        def holds(source: str, listing: Listing) -> bool:
            if source in self.named or record.is_retired:
                return False
            if listing.cells is None:
                return not has_moved and source not in self.moved
            return not (has_table and source in self.moved)  # a table's cells stay until a table replaces them

        listings = {source: listing for source, listing in record.listings.items() if holds(source, listing)} | listings
        new = replace(record, listings=listings, location=seen.location, home=home, is_retired=False)
        if (has_moved and seen.case.place != record.place) or record.is_retired or not record.stem:
            new.stem, new.place = "", seen.case.place or "row"
        if new.typed:  # what the table now says too is the table's, and leaves with it
            cells = new.cells
            new.typed = {name: cell for name, cell in new.typed.items() if not cell or cell != cells.get(name)}
        if seen.case.fault:
            new.fault, new.location = seen.case.fault, ""
        elif seen.stamp != record.stamp or has_moved:
            _note_content(new, seen)
        return new

    def unlisted(self, record: Record) -> Record | None:
        """The record as it stays, or None."""
        if record.is_retired:
            return None if self._is_withdrawn(record) else record
        if not self.refilled.isdisjoint(record.listings):
            return self._of_an_earlier_batch(record)
        listings = {source: listing for source, listing in record.listings.items() if self._holds(source, record)}
        if listings or not record.listings:
            return replace(record, listings=listings)
        if not record.result or self._is_withdrawn(record):
            return None
        listings = {source: Listing() for source in record.listings}
        return replace(record, listings=listings, is_retired=True, stamp=[], stem=f"{RETIRED}/{record.id}")

    def _holds(self, source: str, record: Record) -> bool:
        if record.listings[source].cells is None and record.location in self.occupied:
            return source.endswith(EARLIER)
        return source not in self.same

    def _is_withdrawn(self, record: Record) -> bool:
        """Taken off its table, as against replaced by another photograph at the same path."""
        reruns = map(self.same.get, record.listings)
        return any(new in self.tables and record.location not in self.named[new] for new in reruns if new)

    def _of_an_earlier_batch(self, record: Record) -> Record:
        listings = {source + EARLIER * (source in self.refilled): one for source, one in record.listings.items()}
        if record.location not in self.occupied:
            return replace(record, listings=listings)
        place = f"{record.stem}_earlier"  # the name now means another photograph
        return replace(record, listings=listings, input=record.input + EARLIER, stem="", place=place)


def _listing(case: Case) -> Listing:
    if case.cells is None and not (case.fov_diameter_px or case.um_per_px):
        return Listing()
    scale = {"fov_diameter_px": case.fov_diameter_px, "um_per_px": case.um_per_px}
    cells = None if case.cells is None else dict(case.cells)
    return Listing(cells, {name: value for name, value in scale.items() if value is not None})


def _note_content(record: Record, seen: Sighting) -> None:
    is_known = seen.content == record.content if record.content else bool(seen.pixel_hash)
    record.stamp = seen.stamp if is_known else []
    if is_known:
        record.size, record.content = seen.stamp[0], seen.content


def _name(
    listed: list[Record], sightings: list[Sighting], others: list[Record], old: dict[int, Record], root: Path
) -> None:
    """Give every row an `input` and a stem of its own. Rows of other inputs keep theirs."""
    rows = [record for record in others if not record.is_retired]
    taken = {as_key(record.input) for record in rows if record.stem}

    def claim(*names: str) -> str:
        name = next(name for name in _numbered(*names) if as_key(name) not in taken)
        taken.add(as_key(name))
        return name

    for record in rows:
        record.input = record.input if record.stem else claim(record.input)
    for place, seen in enumerate(sightings):
        case = seen.case
        if (key := as_key(name := case.input)) in taken:
            name = claim(name, *[case.image.as_posix(), seen.location] * (case.cells is None))
        taken.add(key)
        if name != listed[place].input:
            listed[place] = replace(listed[place], input=name)
    if homeless := [record for record in (*listed, *others) if not record.stem]:
        staying = {record.id: record.stem for record in (*listed, *others) if record.stem}
        leaving = (record for record in old.values() if staying.get(record.id) != record.stem)
        stems = Stems(root, staying.values(), (one.stem + ending for one in leaving for ending in one.files))
        for record in homeless:
            record.stem = stems.claim(record.place)


def _numbered(*names: str) -> Iterator[str]:
    yield from names
    yield from (f"{names[0]} ({number})" for number in count(2))
