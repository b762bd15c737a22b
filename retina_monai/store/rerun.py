"""Which of a folder's earlier inputs a run goes over again, and so which rows are its to change."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Collection

from retina_monai.store.format1 import UNKNOWN_TABLE
from retina_monai.store.matching import Sighting
from retina_monai.store.record import Record

EARLIER = "(earlier)"  # stands below a folder for the batches that it held before

logger = logging.getLogger(__name__)


def is_earlier(source: str) -> bool:
    return os.path.basename(source) == EARLIER


class Rerun:
    """An input is known by its path or, once that is gone, by the photographs that turn up under another."""

    def __init__(self, sightings: list[Sighting], records: Collection[Record]) -> None:
        self.locations = defaultdict[str, set[str]](set)  # by input
        self.tables = set[str]()
        for seen in sightings:
            for source, case in seen.cases.items():
                self.locations[source].add(seen.location)
                if case.cells is not None:
                    self.tables.add(source)
        self.moved = _moved(sightings)  # earlier inputs, and where some of their photographs are now
        self.same = {source: source for source in self.locations}  # earlier inputs that this run stands for
        shown = [record for record in records if record.result and not record.is_retired]
        found = [seen.record for seen in sightings if seen.record and seen.record.result]
        self._add_contained(records)
        self._add_renamed(shown, found)
        found_ids = {record.id for record in found}
        lost = Counter(batch for record in shown if record.id not in found_ids for batch in self.batches(record))
        self.refilled = {batch for batch, count in lost.items() if count > 1}
        if self.refilled:
            self.refilled -= {batch for record in found for batch in self.batches(record)}
        for batch in self.refilled:
            logger.warning(
                "%s holds none of its earlier photographs, so it is a new batch, and their rows stay.", batch
            )

    def _add_contained(self, records: Collection[Record]) -> None:
        """A folder stands for the files and folders in it."""
        earlier = {source for one in records for source, listing in one.listings.items() if listing.cells is None}
        for source in earlier - self.same.keys():
            inner, outer = source, os.path.dirname(source)
            while outer != inner and outer not in self.locations:
                inner, outer = outer, os.path.dirname(outer)
            if outer in self.locations and not is_earlier(source):
                self.same[source] = outer

    def _add_renamed(self, shown: list[Record], found: list[Record]) -> None:
        if not self.moved:
            return
        earlier, still = (Counter(source for one in some for source in one.listings) for some in (shown, found))
        tables = {source for one in found for source, listing in one.listings.items() if listing.cells is not None}
        for old, new in self.moved.items():
            is_most = 2 * still[old] > earlier[old]
            is_much = 2 * still[old] >= min(earlier[old], len(self.locations[new]))
            if (old in tables) == (new in self.tables) and (is_most or (is_much and self.is_certain(old, new))):
                self.same.setdefault(old, new)

    def is_certain(self, old: str, new: str) -> bool:
        """Whether an earlier input is this table so surely that the participants it has lost may be deleted."""
        return new in self.tables and os.path.basename(old) in (os.path.basename(new), UNKNOWN_TABLE)

    def batches(self, record: Record) -> set[str]:
        """The folders of this run that the photograph came from. Files that are named one by one count as theirs."""
        sources = {self.same[source] for source in record.listings if source in self.same} - self.tables
        return {os.path.dirname(source) if source == record.location else source for source in sources}


def _moved(sightings: list[Sighting]) -> dict[str, str]:
    """Format 1 did not record where its folder was, so a copy of its input counts as moved."""
    pairs = {
        (earlier, source): not seen.record.content and seen.location != seen.record.location
        for seen in sightings
        if seen.record and seen.record.result
        for earlier in seen.record.listings
        if earlier not in seen.cases and not is_earlier(earlier)
        for source in seen.cases
    }
    return {earlier: source for (earlier, source), is_old in pairs.items() if is_old or not os.path.exists(earlier)}
