"""The images to score: all of a data set's, less those that the weights have seen."""

from dataclasses import dataclass
from pathlib import Path

from retina_monai.core.threads import map_in_threads
from retina_monai.datasets import Case, scoring_cases
from retina_monai.errors import InputError, unburied
from retina_monai.evaluation.pairing import check_complete, pair_predictions
from retina_monai.evaluation.predictions import Prediction, find_predictions
from retina_monai.io.photograph import pixel_hash, read_photograph


@dataclass(frozen=True)
class Selection:
    cases: list[Case]
    predictions: dict[str, list[Prediction]]  # for each source, one for each case
    left_out: list[Case]  # with how each was `seen`, and by whom (`seen_by`)


def select(folders: dict[str, Path], dataset: Path) -> Selection:
    """What one source has seen is left out for all, so that they are compared on the same images."""
    cases = scoring_cases(dataset)
    found = {source: find_predictions(folder) for source, folder in folders.items()}
    if any(prediction.run for predictions in found.values() for prediction in predictions):
        cases = list(map_in_threads(_with_hash, cases, "Pairing"))
    pairings = {source: pair_predictions(cases, predictions) for source, predictions in found.items()}
    kept, left_out = [], []
    for place, case in enumerate(cases):
        if source := next((source for source in folders if pairings[source][place].seen), None):
            left_out.append(case | {"seen": pairings[source][place].seen, "seen_by": source})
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


def _with_hash(case: Case) -> Case:
    with unburied(case["image"]):
        return case | {"pixel_hash": pixel_hash(read_photograph(case["image"]).pixels)}
