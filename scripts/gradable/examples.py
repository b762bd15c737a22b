"""What the judgement learns from. Each batch of examples depends only on its number."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import RandomState

import retina_monai
from retina_monai.core.field import FieldOfView
from retina_monai.datasets import find_cases, training_cases
from retina_monai.errors import InputError
from retina_monai.imaging.cells import Cells
from retina_monai.imaging.signs import Signs, read_signs
from retina_monai.imaging.view import View
from scripts.gradable.copies import Copy, Original, Sitting, other_picture
from scripts.gradable.movement import Measured
from scripts.gradable.variety import with_plaques

DAMAGED_COPIES = 7


@dataclass(frozen=True)
class Example:
    signs: Signs
    kind: str
    causes: tuple[str, ...]
    moved: float  # the share by which the measurements differ from those of the good photograph


class Examples:
    def __init__(self, data: Path) -> None:
        chase, hrf, fives = (
            [case.image for case in training_cases(data / name)] for name in ("CHASE_DB1", "HRF", "FIVES/test")
        )
        rows = find_cases(data / "anatomy.csv")
        idrid = [case.image for case in rows if case.split == "train" and "IDRiD" in case.image.parts]
        self.turns = [sorted(paths) for paths in (chase, hrf, idrid, fives, idrid)]
        self.read = cache(Original.read)

    def draw(self, seed: int) -> tuple[Original, RandomState]:
        random, paths = RandomState(seed), self.turns[seed % len(self.turns)]
        return self.read(paths[random.randint(len(paths))]), random

    def copies(self, number: int) -> list[Copy]:
        """The good one first."""
        sitting = Sitting(*self.draw(number))
        return [sitting.good(), *(sitting.damaged() for _ in range(DAMAGED_COPIES))]

    def damaged(self, number: int) -> list[Example]:
        return _segmented(self.copies(number))

    def lashed(self, number: int) -> list[Example]:
        """Eyelashes look much like vessels, so they need more examples than other damage."""
        sitting = Sitting(*self.draw(20_000 + number))
        return _segmented([sitting.good(), *(sitting.lashed() for _ in range(3))])

    def diseased(self, number: int) -> list[Example]:
        original, random = self.draw(25_000 + number)
        return _unsegmented([Sitting(replace(original, rgb=with_plaques(original.rgb, random)), random).good()], 0)

    def good(self, number: int) -> list[Example]:
        """These and the others need no segmenting, so they can be many."""
        original, random = self.draw(10_000 + number)
        copies = [Sitting(original, random).good() for _ in range(3)]
        return _unsegmented(copies, 0)

    def others(self, number: int) -> list[Example]:
        original, random = self.draw(15_000 + number)
        copies = [other_picture(original, random) for _ in range(3)]
        return _unsegmented(copies, np.inf)


def _segmented(copies: list[Copy]) -> list[Example]:
    """The first is the good one."""
    found = []
    for copy in copies:
        with suppress(InputError):  # a photograph that is refused needs no judging
            found.append((copy, Measured(retina_monai.segment(copy.pixels, fov_diameter_px=copy.fov_diameter_px))))
    if not found or found[0][0] is not copies[0] or not (good := found[0][1]).width:
        return []
    return [one for copy, own in found for one in _example(copy, own.result.field, own.moved_from(good))]


def _unsegmented(copies: list[Copy], moved: float) -> list[Example]:
    examples = []
    for copy in copies:
        with suppress(InputError):
            examples += _example(copy, copy.field(), moved)
    return examples


def _example(copy: Copy, field: FieldOfView, moved: float) -> list[Example]:
    cells = Cells.of(view := View.of(copy.pixels, field))
    return [Example(read_signs(copy.pixels, view, cells), copy.kind, copy.causes, moved)] if cells.is_in.any() else []
