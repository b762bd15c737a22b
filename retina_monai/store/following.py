"""Bringing the rows into line with the inputs of a run, and leaving other inputs' rows as they are."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from retina_monai.core.case import Case
from retina_monai.store.matching import Matcher, Sighting, sight
from retina_monai.store.names import RETIRED
from retina_monai.store.naming import name_files, name_inputs
from retina_monai.store.record import Listing, Record
from retina_monai.store.rerun import EARLIER, Rerun, is_earlier
from retina_monai.store.typed import withdrawn_marks


@dataclass(frozen=True)
class Plan:
    """The records as they should be. Those that were given are not touched."""

    listed: list[Record]  # by this run's inputs, in their order
    others: list[Record]
    removed: list[Record]


def follow(cases: Iterable[Case], records: dict[int, Record], root: Path, first_id: int) -> Plan:
    sightings = sight(cases)
    matcher = Matcher(sightings, records.values())
    matcher.match_by_content()
    rerun = Rerun(sightings, records.values())
    matcher.match_without_content(rerun.moved)
    held = {one.location for one in records.values() if one.result} if matcher.has_news else set[str]()
    ids, occupied = count(first_id), {seen.location for seen in sightings}
    listed = [_listed(seen, seen.record or Record(next(ids)), rerun, held) for seen in sightings]
    left = {record.id: _unlisted(record, rerun, record.location in occupied) for record in matcher.left.values()}
    others = list(filter(None, left.values()))
    name_inputs(listed, sightings, others)
    name_files([*listed, *others], records, root)
    return Plan(listed, others, [records[number] for number, record in left.items() if record is None])


def _listed(seen: Sighting, record: Record, rerun: Rerun, held: set[str]) -> Record:
    """`held` has the locations at which photographs have been segmented."""
    listings, has_moved = (
        {source: _listing(case) for source, case in seen.cases.items()},
        seen.location != record.location,
    )
    if seen.stamp and seen.stamp == record.stamp and not has_moved and listings == record.listings:
        return record
    is_back = record.is_retired or any(map(is_earlier, record.listings))

    def holds(source: str, listing: Listing) -> bool:
        if source in rerun.same or record.is_retired or is_earlier(source):
            return False
        if listing.cells is None:
            return not has_moved and source not in rerun.moved and source != record.location
        return source not in rerun.moved or rerun.tables.isdisjoint(seen.cases)  # only a table replaces a table

    listings = {source: listing for source, listing in record.listings.items() if holds(source, listing)} | listings
    new = replace(record, listings=listings, location=seen.location, is_retired=False)
    if has_moved and (seen.location == record.former_location or (record.stamp and not seen.stamp)):
        new.former_location = record.location
    if (has_moved and seen.case.place != record.place) or is_back or not record.stem:
        new.stem, new.place = "", seen.case.place or "row"
    if (has_moved or record.is_retired) and seen.stamp and seen.location in held:
        new.arrived_ns = seen.stamp[-1]
    cells = new.cells
    new.withdrawn = withdrawn_marks(record, cells)
    # What the table now says too is the table's, and leaves with it.
    new.typed = {name: cell for name, cell in record.typed.items() if not cell or cell != cells.get(name)}
    if seen.case.fault:
        new.fault, new.location = seen.case.fault, ""
    elif seen.stamp != record.stamp or has_moved:
        is_known = seen.content == record.content if record.content else bool(seen.pixel_hash)
        new.stamp = seen.stamp if is_known else []
        if is_known:
            new.size, new.content = seen.stamp[0], seen.content
    return new


def _unlisted(record: Record, rerun: Rerun, is_replaced: bool) -> Record | None:
    """The record as it stays, or None."""
    reruns = {source: rerun.same[source] for source in record.listings if source in rerun.same}
    if not record.is_retired:
        if batches := rerun.batches(record) & rerun.refilled:
            return _of_an_earlier_batch(record, batches.pop(), reruns, is_replaced)
        # A folder's word is void once another photograph has the path, but a table's row is a participant's.
        listings = {
            source: listing
            for source, listing in record.listings.items()
            if source not in reruns and not (is_replaced and listing.cells is None and not is_earlier(source))
        }
        if listings:
            return replace(record, listings=listings)
    is_withdrawn = any(
        rerun.is_certain(old, new) and record.location not in rerun.locations[new] for old, new in reruns.items()
    )
    if is_withdrawn or not record.result:
        return None
    listings = {
        reruns.get(source, source): Listing({} if one.cells is not None else None)
        for source, one in record.listings.items()
    }
    stem = record.stem if record.is_retired else f"{RETIRED}/{record.id}"
    return replace(record, listings=listings, is_retired=True, stamp=[], stem=stem)


def _of_an_earlier_batch(record: Record, folder: str, reruns: dict[str, str], is_replaced: bool) -> Record:
    listings = {source: listing for source, listing in record.listings.items() if source not in reruns}
    earlier = replace(record, listings=listings | {os.path.join(folder, EARLIER): Listing()})
    if not is_replaced:
        return earlier
    return replace(earlier, input=f"{record.input} {EARLIER}", stem="", place=f"{record.stem}_earlier")


def _listing(case: Case) -> Listing:
    if case.cells is None and not (case.fov_diameter_px or case.um_per_px):
        return Listing()
    scale = {"fov_diameter_px": case.fov_diameter_px, "um_per_px": case.um_per_px}
    cells = None if case.cells is None else dict(case.cells)
    return Listing(cells, {name: value for name, value in scale.items() if value is not None})
