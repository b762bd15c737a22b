"""What a folder of predictions holds: masks that `segment` recorded, and files from any other tool."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from retina_monai.core.case import Case
from retina_monai.errors import InputError
from retina_monai.imaging.signature import Originals
from retina_monai.io.files import find_images, split_suffix
from retina_monai.results.folder import find_run, read_run
from retina_monai.results.names import PROBABILITY_ENDING
from retina_monai.results.records import read_records

WAYS_SEEN = ("learned_from", "chosen_on")


@dataclass(frozen=True, eq=False)
class Run:
    """What a `run.json` says of its weights."""

    folder: Path
    seen: dict[str, str]  # by pixel hash, one of `WAYS_SEEN`
    facts: dict[str, Any]
    originals: Originals

    @classmethod
    def read(cls, folder: Path) -> "Run | None":
        run = read_run(folder) or {}
        if "learned_from" not in run:
            return None
        seen = {digest: way for way in reversed(WAYS_SEEN) for digest in run[way]}
        facts = {name: run.get(name) for name in ("bundle", "model", "record_is_of_these_weights")}
        return cls(folder, seen, facts, Originals(run.get("signatures", {})))

    def way_seen(self, case: Case, segmented: str = "") -> str | None:
        """How the weights have seen the photograph, a copy of it, or the one with the pixel hash `segmented`."""
        ways = {self.seen.get(digest) for digest in (case.pixel_hash, segmented, *self.originals.of(case.signature))}
        return next((way for way in WAYS_SEEN if way in ways), None)


@dataclass(frozen=True)
class PredictionFiles:
    stem: str  # below the folder of predictions, without the suffix
    path: Path  # a mask or, from another tool, perhaps a probability map
    probability: Path | None = None
    run: Run | None = None
    pixel_hash: str = ""  # of the photograph that was segmented
    row: dict[str, Any] = field(default_factory=dict)  # its cells of `results.csv`


def find_predictions(folder: Path) -> list[PredictionFiles]:
    """The folder may be a result folder, lie inside one, or hold several, as the folds of a cross-validation."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder" if folder.exists() else f"{folder} does not exist")
    folder = folder.resolve()
    files = dict.fromkeys(find_images(folder))
    one_in_each_folder = {path.parent: path for path in (folder / "any", *files)}
    roots = {folder, *filter(None, map(find_run, one_in_each_folder.values()))}
    found, without_records = [], None
    for run in filter(None, map(Run.read, sorted(roots))):
        records = read_records(run.folder)
        if run.folder == folder and not records:  # the masks were passed on with their run.json alone
            without_records = run
        for stem, record in records.items():
            if (run.folder / stem).is_relative_to(folder):
                written = {ending: run.folder / (stem + ending) for ending in record.endings}
                probability = written.get(PROBABILITY_ENDING)
                name, mask = (run.folder / stem).relative_to(folder), run.folder / record.row.get("mask", stem)
                probability = probability if probability in files else None
                found.append(PredictionFiles(name.as_posix(), mask, probability, run, record.pixel_hash, record.row))
                for path in written.values():
                    files.pop(path, None)
    return found + [
        PredictionFiles(split_suffix(path.relative_to(folder))[0], path, run=without_records) for path in files
    ]
