"""The images to score: all of a data set's, less those that the weights have seen."""

from dataclasses import dataclass
from pathlib import Path

from retina_monai.core.case import Case
from retina_monai.core.threads import map_in_threads
from retina_monai.datasets import scoring_cases
from retina_monai.datasets.identity import identified
from retina_monai.errors import InputError
from retina_monai.evaluation.pairing import check_complete, pair_predictions
from retina_monai.evaluation.predictions import PredictionFiles, find_predictions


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


def select(folders: dict[str, Path], dataset: Path) -> Selection:
    """What one source has seen is left out for all, so that they are compared on the same images."""
    cases = scoring_cases(dataset)
    found = {source: find_predictions(folder) for source, folder in folders.items()}
    if any(prediction.run for predictions in found.values() for prediction in predictions):
        cases = list(map_in_threads(identified, cases, "Pairing"))
    pairings = {source: pair_predictions(cases, predictions) for source, predictions in found.items()}
    kept, left_out = [], []
    for place, case in enumerate(cases):
        if seen := [LeftOut(case, way, source) for source in folders if (way := pairings[source][place].seen)]:
            left_out.append(seen[0])
        else:
            kept.append(place)
    if not kept:
        raise InputError(
            f"the weights learned from, or were chosen on, all {len(cases)} images of {dataset}, so none is left to "
            "score; evaluate on other photographs"
        )
    cases = [cases[place] for place in kept]
    predictions = {
        source: check_complete(cases, [pairings[source][place].prediction for place in kept], folder)
        for source, folder in folders.items()
    }
    return Selection(cases, predictions, left_out)
