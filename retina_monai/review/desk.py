"""The result folder while it is reviewed. Every change is saved in the store before the page hears of it."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from retina_monai.core.prediction import ARTERIES, VEINS, VESSELS
from retina_monai.errors import InputError
from retina_monai.review import history
from retina_monai.review.changes import CHANGES, Request
from retina_monai.review.live_table import LiveTable
from retina_monai.review.opened import Opened
from retina_monai.store import Draft, Record, Store, Update
from retina_monai.store.draft import has_changed_files
from retina_monai.store.record import ANATOMY, DIVISION
from retina_monai.store.store import CELLS
from retina_monai.store.table import DECISION
from retina_monai.workflows import steps
from retina_monai.workflows.corrections import Corrections
from retina_monai.workflows.deriving import Deriver

MOST_OPEN = 4  # each holds a photograph and its masks
QUIET_SECONDS = 0.25  # a page's requests come in bursts


class ConflictError(Exception):
    """The row has changed since the page saw it."""


class Desk:
    """Requests take turns, in `turn`. Slow work in the background gives way to them."""

    def __init__(self, store: Store) -> None:
        self.store, self.table = store, LiveTable(store)
        self.deriver = Deriver(store.root, Corrections.of(store))
        self.changed = threading.Event()  # set while the folder's files are behind its records
        self.trouble = ""  # why they can't catch up
        self._opened: dict[int, Opened] = {}
        self._undrawn: set[int] = set()  # the rows whose overlays may be behind
        self._waiting: set[object] = set()
        self._busy_until = 0.0

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._waiting.add(ticket := object())
        try:
            with self.store.database.lock:
                yield
        finally:
            self._busy_until = time.monotonic() + QUIET_SECONDS
            self._waiting.remove(ticket)

    def give_way(self) -> None:
        while self._waiting or time.monotonic() < self._busy_until:
            time.sleep(0.02)

    def pace(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self.give_way()
            yield item

    def open(self, number: int) -> Opened:
        """The row as it is now, with whatever another program has done to its masks."""
        if has_changed_files(self.store.root, record := self.store.records[number]):
            self._keep_derived(record, self.deriver(record))
            self.changed.set()
        row = Opened(self.store.root, self.store.records[number], self._opened.pop(number, None))
        self._opened = dict([*self._opened.items(), (number, row)][-MOST_OPEN:])
        return row

    def change(self, number: int, request: Request) -> str:
        """Returns what was done, in words."""
        if not self.trouble:
            self.take_typed()
        row = self.open(number)
        record, action = row.draft.record, str(request.get("action"))
        if request.get("version") != history.version_of(record):
            raise ConflictError("this image was changed elsewhere, so nothing was done; here it is as it is now")
        before = history.state_of(record)
        if action in CHANGES:
            history.note(record, before, what := CHANGES[action](row, request))
        elif action == "undo" and (what := history.undoable(record)):
            history.undo(row.draft)
        else:
            raise InputError("there is nothing to undo" if action == "undo" else f"'{action}' is no change")
        if history.state_of(record) | {DECISION: None} == before | {DECISION: None}:
            self.store.save([record], owing=CELLS)
        else:
            self._keep_correction(row, before)
        self.table.update(number)
        self.changed.set()
        return what

    def _keep_correction(self, row: Opened, before: history.State) -> None:
        """The overlay, which the page does not show, is left for later."""
        draft = row.draft
        _carry_anatomy_on(draft, before[VESSELS])
        if any(draft.result.mask(kind) != before[kind] for kind in (ARTERIES, VEINS)):
            steps.note_mended_kinds(draft.result)
        steps.follow_anatomy(draft)
        if steps.needs_measuring(draft.result, is_wished=False):
            row.note(steps.measure(draft))
        self.deriver.write_masks(draft)
        self.store.keep([draft.stage()])
        self._undrawn.add(draft.record.id)

    def take_typed(self) -> None:
        """A table that can't be read stops no review. It stays as it is until it has been put right."""
        try:
            changed = self.store.save_typed()
        except InputError as error:
            self.trouble, changed = str(error), []
        for record in changed:
            self.table.update(record.id)

    def catch_up(self) -> None:
        """Bring the overlays and the tables into line with the records."""
        for number in self.pace(list(self._undrawn)):
            self._undrawn.remove(number)
            if not self.deriver.is_done(record := self.store.records[number]):
                self._keep_derived(record, self.deriver(record))
        with self.store.database.lock:
            self.take_typed()
        self.store.publish(self.pace)

    def _keep_derived(self, record: Record, update: Update) -> None:
        """Unless a request has changed the row meanwhile."""
        with self.store.database.lock:
            if self.store.records[record.id] is not record:
                self.store.drop(update)
                self._undrawn.add(record.id)
            else:
                self.store.keep([update])
                self.table.update(record.id)


def _carry_anatomy_on(draft: Draft, earlier_vessels: str) -> None:
    """A removed vessel has left its own kind too, so there is nothing to divide again or to ask the model."""
    bases = draft.result.bases
    bases |= {step: draft.result.mask(VESSELS) for step in (ANATOMY, DIVISION) if bases.get(step) == earlier_vessels}
