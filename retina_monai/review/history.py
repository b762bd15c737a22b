"""The changes made to a row in review. They are part of its record, so they can be undone on any later day."""

import json
from typing import Any

from retina_monai.core.prediction import LAYERS
from retina_monai.store import Draft, Record
from retina_monai.store.record import LANDMARKS, MEASUREMENTS, Result
from retina_monai.store.stamps import digest
from retina_monai.store.table import DECISION, REASON, REVISION, add_cells

FOVEA = "fovea"

State = dict[str, Any]  # what review can change: the decision with its reason, each mask's digest, a person's fovea


def state_of(record: Record) -> State:
    cells: dict[str, Any] = {}
    add_cells(cells, record.cells, "cohort_")
    add_cells(cells, record.typed, "typed_")
    cells |= record.reviewed
    state: State = {DECISION: [cells.get(name) or "" for name in (DECISION, REASON)]}
    if result := record.result:
        state |= {layer: result.mask(layer) for layer in LAYERS} | {FOVEA: result.placed.get(FOVEA)}
    return state


def version_of(record: Record) -> str:
    """A page sends it with each change, to show that it has seen the row as it is."""
    return digest(json.dumps([state_of(record), record.history[-1:], record.result and record.result.places]).encode())


def decide(record: Record, decision: str, reason: str) -> None:
    revision = int(record.reviewed.get(REVISION, 0)) + 1
    record.reviewed = {DECISION: decision, REASON: reason, REVISION: str(revision)}


def place_fovea(result: Result, point: list[float] | None) -> None:
    """An empty point says that there is none to see, and None goes back to the model's."""
    result.placed = {} if point is None or point == result.points.get(FOVEA, []) else {FOVEA: point}
    result.outdate(LANDMARKS, MEASUREMENTS)


def note(record: Record, before: State, what: str) -> None:
    after = state_of(record)
    if changes := {part: [before[part], after[part]] for part in after if before[part] != after[part]}:
        record.history.append({"what": what, "changes": changes})


def undoable(record: Record) -> str:
    """The latest change in words. Empty if there is none, or if what it changed has since been changed elsewhere."""
    if not record.history:
        return ""
    state, step = state_of(record), record.history[-1]
    return step["what"] if all(state.get(part) == after for part, (_, after) in step["changes"].items()) else ""


def undo(draft: Draft) -> None:
    for part, (before, _) in draft.record.history.pop()["changes"].items():
        if part == DECISION:
            decide(draft.record, *before)
        elif part == FOVEA:
            place_fovea(draft.result, before)
        else:
            draft.restore(part, before)
