"""Finding the photographs again when a project has been moved or copied, with its result folder in it."""

import os
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from retina_monai.store.record import Record
from retina_monai.store.stamps import photograph_stamp


def relocated(records: Collection[Record], old_home: str, home: str) -> list[Record]:
    """The records of those inputs that have come along, with their new paths. Inputs elsewhere keep theirs."""

    def moved(path: str) -> str:
        if not path or os.path.splitdrive(path)[0] != os.path.splitdrive(old_home)[0]:
            return path
        return os.path.normpath(os.path.join(home, os.path.relpath(path, old_home)))

    def has_come(source: str, its_records: list[Record]) -> bool:
        if moved(source) == source or not os.path.exists(moved(source)):
            return False
        stamps = ((photograph_stamp(moved(record.location)), record.size) for record in its_records)
        return not os.path.exists(source) or any(stamp[:1] == [size] for stamp, size in stamps)

    by_source = defaultdict[str, list[Record]](list)
    for record in records:
        for source in record.listings:
            by_source[source].append(record)
    paths = {source: moved(source) for source, its_records in by_source.items() if has_come(source, its_records)}
    found = []
    for record in (record for record in records if not paths.keys().isdisjoint(record.listings)):
        listings = {paths.get(source, source): listing for source, listing in record.listings.items()}
        folders = tuple(os.path.dirname(source) + os.sep for source in record.listings if source in paths)
        is_inside = record.location.startswith(folders) or os.path.exists(moved(record.location))
        location = moved(record.location) if is_inside else record.location
        found.append(replace(record, listings=listings, location=location, former_location=record.location))
    return found
