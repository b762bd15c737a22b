"""A result folder of `segment`, opened to write. Every change is saved in the records before it shows in a file."""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from retina_monai.core.case import Case
from retina_monai.core.memory import collecting_paused
from retina_monai.core.threads import map_in_threads
from retina_monai.errors import InputError
from retina_monai.store import format1, publishing, transit
from retina_monai.store.database import Database
from retina_monai.store.draft import Draft, Update, has_changed_files
from retina_monai.store.folder import ResultFolder
from retina_monai.store.following import Plan, follow
from retina_monai.store.lock import locked
from retina_monai.store.names import DATABASE, RETIRED, RUN_FILE, TABLE_FILE, TRANSIT
from retina_monai.store.record import ANATOMY, SEGMENTATION, Record
from retina_monai.store.runs import (
    Maker,
    describe,
    difference,
    has_records,
    is_format_1,
    maker_id,
    makers_in_use,
    read_run,
    write_run,
)
from retina_monai.store.stamps import output_stamp, photograph_stamp
from retina_monai.store.table import Pace, Summary

SAVE_EVERY_SECONDS = 1
HELD = {SEGMENTATION: "results", ANATOMY: "arteries and veins"}
CELLS = "cells"  # what is owed when people's cells alone have changed

logger = logging.getLogger(__name__)


class Store(ResultFolder):
    database: Database

    @classmethod
    @contextmanager
    def open(cls, root: Path) -> Iterator[Self]:
        """Make the folder, or take it up where the last run and its users left it."""
        _check_ours(root)
        with locked(root):
            (root / TRANSIT).mkdir(parents=True, exist_ok=True)
            if is_format_1(root):
                _migrate(root)
            format1.clear_away(root)
            with closing(Database(root / DATABASE)) as database:
                records, facts = database.load()
                store = cls(root, records, facts, database)
                store._recover(facts)
                yield store

    def _recover(self, facts: dict[str, Any]) -> None:
        if facts.get("next_edition"):
            self.database.save(edition=vars(self.edition), next_edition=None)
        self.next_id: int = facts.get("next_id", max(self.records, default=0) + 1)
        self.owed: dict[str, bool] = facts.get("owed", {"table": True})  # what `publish` has yet to do
        if facts.get("home") != self.home:
            self.database.save(self.relocated, home=self.home)
        self._settle(list((self.root / TRANSIT).iterdir()))
        self.save_typed()
        changed = [record for record in self.records.values() if has_changed_files(self.root, record)]
        self.keep(map_in_threads(self._noticed, changed, "Checking"))
        self.keep(map(self._inheriting, list(filter(self._lags_behind_a_copy, self.records.values()))))
        unwanted = [one for one in self.records.values() if one.is_retired or one.id in self.deleted_lines]
        if gone := {one.id for one in unwanted if not self._has_files(one) and (one.is_retired or not _exists(one))}:
            self._change([], gone, [number for number in self.order if number not in gone])

    def _lags_behind_a_copy(self, record: Record) -> bool:
        if not (result := record.result) or (result.corrected and not result.is_inherited):
            return False
        return self.corrections.get(result.pixel_hash, {}) != result.corrected

    def _inheriting(self, record: Record) -> Update:
        draft = Draft(self.root, record)
        draft.inherit(self.corrections.get(draft.result.pixel_hash, {}))
        return draft.stage()

    def save_typed(self) -> list[Record]:
        """Take in the table if someone has saved it, and return the records that this changed."""
        with self.database.lock:
            if (stamp := photograph_stamp(str(self.root / TABLE_FILE))) == self.table_stamp:
                return []
            edition, changed = self.edition, self.read_typed()
            if self.edition is not edition:
                self.save(changed, edition=vars(self.edition))
            self.table_stamp = stamp
            return changed

    def _noticed(self, record: Record) -> Update:
        return Draft.as_edited(self.root, record).stage()

    def admit(self, makers: Mapping[str, Maker], options: Mapping[str, Any]) -> None:
        """Two models never share a step, as their figures would not compare."""
        for step, name in makers_in_use(self.records.values()):
            if step in makers and (other := difference(self.makers[name]["model"], makers[step]["model"])):
                held = f"{self.root} holds {HELD[step]} made with {other}"
                raise InputError(
                    f"{held}; choose another output folder, or give the bundle and settings that made them"
                )
        named = {maker_id(maker): maker for maker in makers.values()}
        if named.keys() - self.makers.keys() or options != self.options:
            self.makers, self.options = self.makers | named, dict(options)
            self.database.save(makers=self.makers, options=self.options)
        if not read_run(self.root):
            write_run(self.root, describe([], self.makers, self.options))

    @collecting_paused()
    def follow(self, cases: Iterable[Case]) -> list[Record]:
        """Make the rows those of these cases and of other inputs. Returns the first kind."""
        plan = follow(cases, self.records, self.root, self.next_id)
        changed = [record for record in (*plan.listed, *plan.others) if self._is_changed(record)]
        if retired := sum(record.is_retired and not self.records[record.id].is_retired for record in changed):
            logger.warning("The results of %d photographs that are gone move to %s", retired, self.root / RETIRED)
        if removed := sum(bool(record.result) for record in plan.removed):
            logger.warning("%d photographs are no longer in their table, so their results are deleted.", removed)
        self.next_id = max([self.next_id, *(record.id + 1 for record in plan.listed)])
        self._change(changed, {record.id for record in plan.removed}, self._order(plan))
        if self.owed.get("forgetting"):  # the table must not name masks that have moved, even while the run lasts
            self.publish()
        return [self.records[record.id] for record in plan.listed]

    def _change(self, changed: list[Record], gone: set[int], order: list[int]) -> None:
        """Save records whose files may move, and delete others with their files."""
        if not changed and not gone and order == self.order:
            return
        pairs = [(self.records[record.id], record) for record in changed if record.id in self.records]
        leaving = [*(self.records[number] for number in gone), *(old for old, new in pairs if old.stem != new.stem)]
        if leaving or any(old.cells != new.cells and old.cells for old, new in pairs):
            self.owed["forgetting"] = True
        parked = [path for record in leaving for path in transit.park(self.root, record, record.files)]
        transit.flush(self.root, [])
        self.records = {number: record for number, record in self.records.items() if number not in gone}
        self.order = order
        self.save(changed, removed=gone, order=order, next_id=self.next_id)
        self._settle(parked)
        transit.remove_empty_folders(self.root, [record.stem for record in leaving])

    def _is_changed(self, record: Record) -> bool:
        return (old := self.records.get(record.id)) is not record and old != record

    def _has_files(self, record: Record) -> bool:
        return any((self.root / (record.stem + ending)).exists() for ending in record.files)

    def _order(self, plan: Plan) -> list[int]:
        """This run's rows go in its own order, where the first of them was."""
        listed, others = [record.id for record in plan.listed], {one.id for one in plan.others if not one.is_retired}
        start = next((place for place, number in enumerate(self.order) if number not in others), len(self.order))
        return [*self.order[:start], *listed, *(number for number in self.order[start:] if number in others)]

    def keep(self, updates: Iterable[Update]) -> None:
        """Save the updates as they come, a second's worth at a time."""
        batch, due = list[Update](), time.monotonic() + SAVE_EVERY_SECONDS
        try:
            for update in updates:
                batch.append(update)
                if time.monotonic() > due:
                    full, batch, due = batch, [], time.monotonic() + SAVE_EVERY_SECONDS
                    self._keep(full)
        finally:
            self._keep(batch)

    def drop(self, update: Update) -> None:
        """Delete the files of an update that is not to be kept."""
        for ending in update.staged:
            transit.in_transit(self.root, update.record, ending).unlink(missing_ok=True)

    def _keep(self, updates: list[Update]) -> None:
        if not updates:
            return
        parked, staged, facts = [], [], dict[str, Any]()
        for update in updates:
            old, new = self.records[update.record.id], update.record
            for ending in [*(old.files.keys() - new.files.keys()), *update.staged]:
                parked += transit.evict(self.root, old, ending)
            for ending in update.staged:
                staged.append(path := transit.in_transit(self.root, new, ending))
                new.files[ending].stamp = output_stamp(str(path))
            if result := new.result:
                if not result.is_inherited and result.corrected != (old.result.corrected if old.result else {}):
                    facts["corrections"] = self.corrections
                    self.corrections[result.pixel_hash] = result.corrected
                if result.label_digest and result.label_digest not in self.labels:
                    facts["labels"] = self.labels
                    self.labels[result.label_digest] = result.pixel_hash
        transit.flush(self.root, staged)
        changed = [update for update in updates if self._is_changed(update.record)]
        segments = {update.record.id: update.segments for update in updates if update.segments is not None}
        facts |= {"segments": segments} if segments else {}
        self.save([update.record for update in changed], **facts)
        self._settle([*staged, *parked])

    def _settle(self, paths: list[Path]) -> None:
        faults = transit.settle(self.root, paths, self.records)
        self.save([replace(self.records[number], fault=fault) for number, fault in faults.items()])

    def save(self, records: list[Record], *, owing: str = "table", **more: Any) -> None:
        """With `owing=CELLS`, nothing has changed that `segments.csv` shows."""
        if records or more:
            with self.database.lock:
                self.owed = self.owed | {owing: True}  # a new dictionary, which `publish` tells from the one it pays
                self.database.save(records, owed=self.owed, **more)
                self.records |= {record.id: record for record in records}

    @collecting_paused()
    def publish(self, pace: Pace = iter) -> Summary:
        """Write the table and the other files that are drawn from the records, which a thread may go on saving."""
        self.save_typed()
        if (owed := self.owed) or not publishing.is_current(self):
            forget, with_segments = owed.get("forgetting", False), owed.keys() != {CELLS}
            publishing.publish(self, forget=forget, with_segments=with_segments, pace=pace)
            with self.database.lock:
                if self.owed is owed:
                    self.owed = {}
                    self.database.save(owed=self.owed)
        write_run(self.root, describe(self.listed(), self.makers, self.options))
        return Summary(self.root / TABLE_FILE, Counter(self.edition.statuses))


def _exists(record: Record) -> bool:
    return bool(photograph_stamp(record.location))


def _check_ours(root: Path) -> None:
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file, not a folder")
    run = read_run(root) or {}
    if has_records(root):
        return
    if "learned_from" in run and (root / TABLE_FILE).exists():
        raise InputError(f"{root} has lost its records, so its table would be replaced; choose another folder")
    if taken := [name for name in (RUN_FILE, TABLE_FILE) if (root / name).exists() and "learned_from" not in run]:
        raise InputError(f"{root / taken[0]} is not from `segment` and would be replaced; choose another folder")


def _migrate(root: Path) -> None:
    """Until `run.json` says otherwise the folder is of format 1, and whole, and this starts again."""
    records, facts = format1.read(root, read_run(root) or {})
    for path in (root / DATABASE, root / f"{DATABASE}-journal"):
        path.unlink(missing_ok=True)
    with closing(Database(root / DATABASE)) as database:
        database.save(records.values(), **facts)
    write_run(root, describe(records.values(), facts["makers"], facts["options"]))
