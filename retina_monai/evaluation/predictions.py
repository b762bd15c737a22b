"""What a folder of predictions holds: masks that `segment` recorded, and files from any other tool."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from retina_monai.core.case import Case
from retina_monai.core.prediction import VESSELS
from retina_monai.errors import InputError
from retina_monai.imaging.signature import Originals
from retina_monai.io.files import find_images, split_suffix
from retina_monai.store import Draft, Record, ResultFolder, find_folder, read_run
from retina_monai.store.names import PROBABILITY, RECORDS
from retina_monai.store.record import ANATOMY
from retina_monai.store.runs import has_records

WAYS_SEEN = ("learned_from", "chosen_on")


@dataclass(frozen=True, eq=False)
class Run:
    """What a `run.json` says of its weights."""

    folder: Path
    seen: dict[str, str]  # by pixel hash, one of `WAYS_SEEN`
    facts: dict[str, Any]
    originals: Originals
    anatomy: "Run | None"  # the same, of the weights that found the anatomy

    @classmethod
    def read(cls, folder: Path) -> "Run | None":
        return cls._of(folder, read_run(folder) or {})

    @classmethod
    def _of(cls, folder: Path, run: dict[str, Any]) -> "Run | None":
        if "learned_from" not in run:
            return None
        seen = {digest: way for way in reversed(WAYS_SEEN) for digest in run[way]}
        facts = {name: run.get(name) for name in ("bundle", "model", "record_is_of_these_weights")}
        return cls(folder, seen, facts, Originals(run.get("signatures", {})), cls._of(folder, run.get(ANATOMY) or {}))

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
    layers: dict[str, Path] = field(default_factory=dict)  # its masks of arteries, veins and the disc
    corrected: str = ""  # the layers that a person corrected, also where the model's own are scored


def find_predictions(folder: Path) -> list[PredictionFiles]:
    """The folder may be a result folder, lie inside one, or hold several, as the folds of a cross-validation."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder" if folder.exists() else f"{folder} does not exist")
    folder = folder.resolve()
    files = dict.fromkeys(find_images(folder))
    one_in_each_folder = {path.parent: path for path in (folder / "any", *files)}
    roots = {folder, *filter(None, map(find_folder, one_in_each_folder.values()))}
    found, without_records = [], None
    for run in filter(None, map(Run.read, sorted(roots))):
        if not has_records(run.folder):  # the masks were passed on with their run.json alone
            without_records = run
            continue
        with ResultFolder.read(run.folder) as results:
            below = [record for record in results.listed() if (run.folder / record.stem).is_relative_to(folder)]
            found += [_recorded(folder, run, results, record) for record in below]
        written = {run.folder / (record.stem + ending) for record in below for ending in record.files}
        files = {path: None for path in files if path not in written and not path.is_relative_to(run.folder / RECORDS)}
    return found + [
        PredictionFiles(split_suffix(path.relative_to(folder))[0], path, run=without_records) for path in files
    ]


def _recorded(folder: Path, run: Run, results: ResultFolder, record: Record) -> PredictionFiles:
    """Where a label has taken the place of the model's mask, the model's is scored, or it would seem perfect."""
    draft, name = Draft.as_edited(run.folder, record), (run.folder / record.stem).relative_to(folder).as_posix()
    corrected = ""
    if result := draft.record.result:
        corrected = " ".join(result.corrected)
        result.corrected = {layer: mask for layer, mask in result.corrected.items() if not draft.proposal(layer)}
    row = results.rows([draft.record])[0]
    if not result or "mask" not in row:
        return PredictionFiles(name, run.folder / record.stem, run=run, row=row)
    probability = draft.path(PROBABILITY) if draft.is_there(PROBABILITY) else None
    mask = draft.proposal(VESSELS) or run.folder / row["mask"]
    others = [layer for layer in result.proposed if layer != VESSELS]
    layers = {layer: draft.proposal(layer) or draft.path(f"_{layer}{result.suffix}") for layer in others}
    return PredictionFiles(name, mask, probability, run, result.pixel_hash, row, layers, corrected)
