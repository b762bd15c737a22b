"""What the files of a result folder are called."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path, PurePosixPath

from retina_monai.core.prediction import LAYERS
from retina_monai.io.files import split_suffix
from retina_monai.io.outputs import MASK_SUFFIXES

RUN_FILE, TABLE_FILE, SEGMENTS_FILE, REPORT_FILE = "run.json", "results.csv", "segments.csv", "report.html"
RECORDS = "records"
DATABASE, LOCK = f"{RECORDS}/records.sqlite", ".retina-monai.lock"
FORMAT_1_NAMES = f"{RECORDS}/names.json"
TRANSIT, CORRECTIONS, RETIRED = f"{RECORDS}/transit", f"{RECORDS}/corrections", f"{RECORDS}/retired"
PROBABILITY, OVERLAY = "_probability.png", "_overlay.jpg"
LAYER_OF = {f"_{layer}{suffix}": layer for layer in LAYERS for suffix in MASK_SUFFIXES.values()}
OUTPUT_ENDING = re.compile(f"({'|'.join(map(re.escape, [*LAYER_OF, PROBABILITY, OVERLAY]))})$", re.IGNORECASE)
LONGEST_NAME = 220  # bytes, which leaves room for a number and an ending


class Stems:
    """Hands out stems that are distinct in any case, and never those of a file that is not ours."""

    def __init__(self, root: Path, taken: Iterable[str], vacated: Iterable[str]) -> None:
        self.root, self.taken = root, {stem.casefold() for stem in taken}
        self._vacated, self._listed = set(vacated), set[str]()

    def claim(self, place: str) -> str:
        candidates = _candidates(place)
        stem = next(candidates)
        self._note_strangers(stem[: stem.rfind("/") + 1])
        while stem.casefold() in self.taken:
            stem = next(candidates)
        self.taken.add(stem.casefold())
        return stem

    def _note_strangers(self, folder: str) -> None:
        if folder not in self._listed:
            self._listed.add(folder)
            with contextlib.suppress(OSError, ValueError):
                names = (folder + name for name in os.listdir(self.root / folder) if OUTPUT_ENDING.search(name))
                self.taken |= {OUTPUT_ENDING.sub("", name).casefold() for name in names if name not in self._vacated}


def plain_stem(place: str) -> str:
    return next(_candidates(place))


def _candidates(place: str) -> Iterator[str]:
    stem, suffix = split_suffix(PurePosixPath(place))
    parts = [_shortened(part) for part in stem.split("/")]
    if len(parts) > 1 and parts[0].casefold() in (RECORDS, RUN_FILE, TABLE_FILE, SEGMENTS_FILE, REPORT_FILE):
        parts[0] += "_"
    yield (stem := "/".join(parts))
    yield stem + suffix.replace(".", "_")
    yield from (f"{stem}_{number}" for number in count(2))


def _shortened(name: str) -> str:
    name = name[:LONGEST_NAME]
    while len(os.fsencode(name)) > LONGEST_NAME:
        name = name[:-1]
    return name
