"""What a page may ask to have done to a row. Each change checks what it was sent, and says in words what it did."""

from collections.abc import Callable
from typing import Any

import numpy as np

from retina_monai.anatomy.disc import DIAMETERS
from retina_monai.anatomy.outline import depth_in_field
from retina_monai.core.prediction import ARTERIES, DISC, VEINS, VESSELS, Layers
from retina_monai.errors import InputError
from retina_monai.report.cohort_table import ACCEPTED, REJECTED
from retina_monai.review import history, mending
from retina_monai.review.opened import Opened
from retina_monai.workflows.steps import layers_of

LONGEST_REASON = 500
NAMES = {ARTERIES: "an artery", VEINS: "a vein", VESSELS: "a vessel"}

Request = dict[str, Any]


def decide(row: Opened, request: Request) -> str:
    decision, reason = request.get("decision"), request.get("reason", "")
    if decision not in (ACCEPTED, REJECTED, "") or not isinstance(reason, str) or len(reason) > LONGEST_REASON:
        raise InputError(f"a decision is accepted, rejected or empty, with up to {LONGEST_REASON} letters of reason")
    printable = "".join(letter if letter.isprintable() else " " for letter in reason)
    history.decide(row.draft.record, decision, " ".join(printable.split()) if decision else "")
    return decision or "took the decision back"


def turn(row: Opened, request: Request) -> str:
    chosen, kind = _segments(row, request)
    if kind not in mending.OTHER_KIND:
        raise InputError("this image's vessels are not divided into arteries and veins")
    _correct(row, mending.turned(layers_of(row.draft), row.courses, chosen, row.draft.result.fov))
    return f"turned {NAMES[kind]} into {NAMES[mending.OTHER_KIND[kind]]}"


def remove(row: Opened, request: Request) -> str:
    chosen, kind = _segments(row, request)
    _correct(row, mending.removed(layers_of(row.draft), row.courses, chosen, row.draft.result.fov))
    return f"removed {NAMES[kind]}"


def move_disc(row: Opened, request: Request) -> str:
    place, field = _place(row, request, "x", "y", "diameter"), row.draft.result.fov
    mask = row.draft.layer(DISC)
    if not place:
        _correct(row, {DISC: np.zeros_like(mask)})
        return "removed the disc"
    x, y, diameter = place
    if not DIAMETERS[0] < diameter / field.diameter < DIAMETERS[1]:
        raise InputError(f"no disc is {diameter / field.diameter:.0%} of the field across")
    _correct(row, {DISC: mending.moved_disc(mask, (x, y), diameter, field)})
    return "moved the disc"


def move_fovea(row: Opened, request: Request) -> str:
    history.place_fovea(row.draft.result, place := _place(row, request, "x", "y"))
    return "moved the fovea" if place else "removed the fovea"


CHANGES: dict[str, Callable[[Opened, Request], str]] = {
    "decide": decide,
    "turn": turn,
    "remove": remove,
    "disc": move_disc,
    "fovea": move_fovea,
}


def _correct(row: Opened, masks: Layers) -> None:
    for layer, mask in masks.items():
        row.draft.keep_proposal(layer)
        row.draft.correct(layer, mask)


def _segments(row: Opened, request: Request) -> tuple[set[int], str]:
    numbers, kinds = request.get("segments"), row.clickable()
    is_known = isinstance(numbers, list) and all(type(number) is int and number in kinds for number in numbers)
    if not (numbers and is_known) or len({kinds[number] for number in numbers}) > 1:
        raise InputError("those are not segments of one kind in this image")
    return set(numbers), kinds[numbers[0]]


def _place(row: Opened, request: Request, *names: str) -> list[float]:
    """Empty for a landmark that is to go."""
    if not (row.has_masks and row.draft.result.mask(DISC)):
        raise InputError("this image has no disc or fovea to mend; segment it with --anatomy")
    if (place := request.get("to", ())) is None:
        return []
    numbers = [place.get(name) for name in names] if isinstance(place, dict) else [None]
    if not all(type(number) in (int, float) and abs(number) < 1e6 for number in numbers):  # type: ignore[arg-type]
        raise InputError(f"a place needs {', '.join(names)} in pixels")
    if depth_in_field(np.array(numbers[:2]), row.draft.result.fov) < 0:
        raise InputError("that is outside the field of view")
    return np.round(np.array(numbers, float), 1).tolist()
