"""The images to score: all of a data set's, less those that the weights have seen."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retina_monai.core.case import Case
from retina_monai.core.threads import map_in_threads
from retina_monai.datasets import scoring_cases
from retina_monai.datasets.identity import identified
from retina_monai.datasets.labels import kinds_of
from retina_monai.errors import InputError
from retina_monai.evaluation.anatomy_files import KINDS, find_anatomy, offered
from retina_monai.evaluation.pairing import Pairing, check_complete, pair_predictions
from retina_monai.evaluation.predictions import WAYS_SEEN, PredictionFiles, find_predictions


@dataclass(frozen=True)
class LeftOut:
    case: Case
    seen: str  # one of `WAYS_SEEN`
    seen_by: str  # the source whose weights have seen it


@dataclass(frozen=True)
class Selection:
    cases: list[Case]
    predictions: dict[str, list[PredictionFiles]]  # for each source, one for each case
    left_out: list[LeftOut]

    @property
    def split(self) -> str:
        """`test` if only that split of the data set is scored, and otherwise `all`."""
        cases = [*self.cases, *(one.case for one in self.left_out)]
        return "test" if any(case.split == "test" for case in cases) else "all"

    def runs(self, source: str) -> list[dict[str, Any]]:
        return [run.facts for run in dict.fromkeys(one.run for one in self.predictions[source] if one.run)]

    def account_of_left_out(self) -> dict[str, Any]:
        images = [{"input": one.case.input, "seen": one.seen, "seen_by": one.seen_by} for one in self.left_out]
        counts = {way: sum(one.seen == way for one in self.left_out) for way in WAYS_SEEN}
        return {"total": len(images), **counts, "images": images}


def select(folders: dict[str, Path], dataset: Path) -> tuple[Selection, Selection]:
    """For the vessels, and for the anatomy: each has its own weights and labels, and either may be empty."""
    masks = {source: find_predictions(folder) for source, folder in folders.items()}
    anatomy = {source: found for source, folder in folders.items() if (found := find_anatomy(folder, masks[source]))}
    first = next(iter(folders))
    kinds = {KINDS[name] for name in offered(anatomy.get(first, []))}
    cases = scoring_cases(dataset, {"vessels", *kinds})
    if any(one.run for predictions in masks.values() for one in predictions):
        cases = list(map_in_threads(identified, cases, "Pairing"))
    of_vessels = [case for case in cases if "vessels" in kinds_of(case)]
    of_anatomy = [case for case in cases if kinds & kinds_of(case)]
    pairings = {source: pair_predictions(of_vessels, found) for source, found in masks.items()}
    if of_anatomy and not any(pairing.prediction for pairing in pairings[first]):  # the tool finds no vessels
        of_vessels = []
    vessels = _unseen(of_vessels, pairings, folders)
    others = _unseen(
        of_anatomy, {source: pair_predictions(of_anatomy, one) for source, one in anatomy.items()}, folders
    )
    if not vessels.cases and not others.cases:
        raise InputError(
            f"the weights learned from, or were chosen on, all {len(cases)} images of {dataset}, so none is left to "
            "score; evaluate on other photographs"
        )
    return vessels, others


def _unseen(cases: list[Case], pairings: dict[str, list[Pairing]], folders: dict[str, Path]) -> Selection:
    """What one source has seen is left out for all, so that they are compared on the same images."""
    kept, left_out = [], []
    for place, case in enumerate(cases):
        if seen := [LeftOut(case, way, source) for source in pairings if (way := pairings[source][place].seen)]:
            left_out.append(seen[0])
        else:
            kept.append(place)
    cases = [cases[place] for place in kept]
    predictions = {
        source: check_complete(cases, [found[place].prediction for place in kept], folders[source])
        for source, found in pairings.items()
    }
    return Selection(cases, predictions, left_out)
