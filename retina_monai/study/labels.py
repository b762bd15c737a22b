"""Reading the columns that people fill: subjects, groups, visits, eyes and decisions."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import permutations
from typing import Self

import numpy as np

from retina_monai.core.eyes import normal_eye
from retina_monai.core.numbers import DECIMAL
from retina_monai.errors import InputError, listing
from retina_monai.study.images import Images

MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "?", "."))  # `none` is a grade of retinopathy
CONTROL = re.compile(r"healthy|normal|(healthy )?controls?|placebo|baseline|before|pre|none|no", re.IGNORECASE)
GENOTYPE = re.compile(r"([a-z])\1", re.IGNORECASE)  # in which Aa is not AA


@dataclass(frozen=True)
class Labels:
    """A column's different values, and for each image the place of its own among them, or -1."""

    names: list[str]
    codes: np.ndarray
    merged: list[list[str]]  # the spellings that were taken for one

    @classmethod
    def of(cls, cells: list[str], meaning: Callable[[str], object] = str) -> Self:
        """Cells of one `meaning` go by their commonest spelling."""
        counts, spellings = Counter(cells), defaultdict[object, list[str]](list)
        missing = MISSING if "+" in counts else MISSING | {"-"}
        for cell, _ in counts.most_common():
            if cell.casefold() not in missing:
                spellings[meaning(cell)].append(cell)
        ordered = sorted(spellings.values(), key=lambda alike: _natural_order(alike[0]))
        places = {cell: place for place, alike in enumerate(ordered) for cell in alike}
        codes = np.array([places.get(cell, -1) for cell in cells], int)
        return cls([alike[0] for alike in ordered], codes, [alike for alike in ordered if len(alike) > 1])

    def cells(self) -> list[str]:
        return np.array([*self.names, ""], object)[self.codes].tolist()


def category(cell: str) -> object:
    """`Type 2` is `type_2`, and `1` is `1.0`."""
    text = unicodedata.normalize("NFKC", cell)
    if DECIMAL.fullmatch(text):
        return float(text.replace(",", "."))
    return text if GENOTYPE.fullmatch(text) else re.sub(r"[\s_]+|(?<=[^\W\d])-(?=[^\W\d])", "", text.casefold())


def _natural_order(name: str) -> tuple[bool, float, list[str]]:
    """Controls first, to be the others' reference, and `month 6` before `month 12`."""
    number = float(name.replace(",", ".")) if DECIMAL.fullmatch(name) else np.inf
    return (
        not CONTROL.fullmatch(name),
        number,
        [re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name],
    )


def alike_subjects(names: Iterable[str]) -> list[list[str]]:
    """Such as 007 and 7, which may be two people, or one whose zeros a spreadsheet has dropped."""
    found = defaultdict(list)
    for name in names:
        found[re.sub(r"(?<![\d.])0+(?=\d)|\.0$|\s", "", name.casefold())].append(name)
    return [alike for alike in found.values() if len(alike) > 1]


def misspelt(groups: Labels) -> Iterator[tuple[str, str]]:
    """Each rare group whose name is a slip of the hand away from a common one's, with that one."""
    counts = np.bincount(groups.codes[groups.codes >= 0], minlength=len(groups.names))
    for (rare, few), (common, many) in permutations(zip(groups.names, counts, strict=True), 2):
        is_near = (
            abs(len(rare) - len(common)) <= 1 and SequenceMatcher(None, rare.lower(), common.lower()).ratio() > 0.8
        )
        if is_near and 4 * few <= many and re.findall(r"\d+", rare) == re.findall(r"\d+", common):
            yield rare, common


def sides_in(cells: list[str]) -> np.ndarray:
    """`left`, `right` or empty."""
    return np.array(list(map(normal_eye, cells)), "U5")


def decisions_of(images: Images) -> np.ndarray:
    """`accepted`, `rejected` or empty."""
    words = ("", "accepted", "rejected")
    cells = [cell.casefold() for cell in images["decision"]]
    if unknown := [(cell, name) for cell, name in zip(cells, images["input"], strict=True) if cell not in words]:
        raise InputError(
            f"a decision is accepted, rejected or empty, not '{unknown[0][0]}'; "
            f"see the rows of {listing([name for _, name in unknown], 3)}"
        )
    return np.array(cells)
