"""What a reader must know before quoting the figures."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from retina_monai.core.case import Case
from retina_monai.core.prediction import VESSELS
from retina_monai.datasets import subjects_of
from retina_monai.errors import listing
from retina_monai.evaluation.pooling import Pool
from retina_monai.evaluation.predictions import PredictionFiles
from retina_monai.evaluation.scoring import PREDICTIONS
from retina_monai.evaluation.selection import Selection

FEW_SUBJECTS = 10
NAMED = 5


def write_notes(selection: Selection, pools: dict[str, Pool], folders: dict[str, Path]) -> list[str]:
    """Of the vessels."""
    notes = list(about_the_subjects(selection))
    if not selection.cases:
        return notes
    sensitivities = zip(selection.cases, pools[PREDICTIONS].single_images()["fov"]["sensitivity"], strict=True)
    if empty := [case.input for case, sensitivity in sensitivities if np.isnan(sensitivity)]:
        notes.append(f"These labels are empty, and are scored as showing no vessels: {listing(empty, NAMED)}.")
    for source, folder in folders.items():
        predictions = selection.predictions[source]
        found = [
            *about_the_makers(selection.cases, predictions, VESSELS),
            *_about_the_masks(predictions, pools[source]),
        ]
        notes += [f"{folder}: {note}" if len(folders) > 1 else note for note in found]
    return notes


def about_the_subjects(selection: Selection) -> Iterator[str]:
    cases = selection.cases
    if selection.left_out and not cases:
        yield f"The weights have seen all {len(selection.left_out)} images with such labels, so none is scored."
    names = subjects_of([*cases, *(one.case for one in selection.left_out)])
    seen = set(names[len(cases) :])
    if related := [case.input for case, name in zip(cases, names, strict=False) if name in seen]:
        yield f"The weights have seen other images of the same subjects, which may flatter: {listing(related, NAMED)}."
    if unknown := sum(not case.subject for case in cases):
        yield f"The subjects of {unknown} images are guessed from their names; a cohort table can give them."
    if (subjects := len(set(subjects_of(cases)))) == 1:
        yield "One subject gives no intervals."
    elif 1 < subjects < FEW_SUBJECTS:
        yield f"Intervals from only {subjects} subjects are too narrow."


def about_the_makers(cases: list[Case], predictions: list[PredictionFiles], layer: str = "") -> Iterator[str]:
    """A correction counts if it is of `layer` or, without that, of any."""
    pairs = list(zip(cases, predictions, strict=True))
    if not all(one.run for one in predictions):
        yield "Masks from elsewhere are all scored: nothing tells which images their model has seen."
    if any(one.run and not one.run.facts["record_is_of_these_weights"] for one in predictions):
        yield (
            "The bundle's record of training images is missing or belongs to other weights. Images that these weights "
            "learned from may have been scored, which would flatter them."
        )
    if other := [case.input for case, one in pairs if one.pixel_hash and one.pixel_hash != case.pixel_hash]:
        yield f"Paired by name alone, since the segmented photograph has other pixels: {listing(other, NAMED)}."
    if edited := [case.input for case, one in pairs if one.row.get("edited") and layer in one.row["edited"]]:
        yield f"A person corrected these masks, so the figures are not the model's alone: {listing(edited, NAMED)}."


def _about_the_masks(predictions: list[PredictionFiles], pool: Pool) -> Iterator[str]:
    images = list(zip(pool.cases, (_marked_share(fov) for fov, _ in pool.overlaps), strict=True))
    if pool.maps and not pool.has_probabilities:
        yield f"Only {pool.maps} of {len(images)} images have a probability map, so there is no AUC."
    if cut := pool.maps - sum(one.probability not in (None, one.path) for one in predictions):
        yield f"Grey images without a mask beside them ({cut}) were read as probabilities and cut at 0.5."
    if empty := [case.input for case, marked in images if not marked]:
        yield f"No vessel is predicted in: {listing(empty, NAMED)}."
    if full := [case.input for case, marked in images if marked > 0.5]:
        yield f"Most of the field is predicted as vessel, as in an inverted mask, in: {listing(full, NAMED)}."


def _marked_share(overlap: np.ndarray) -> float:
    tp, fp, fn, tn = overlap[:4]
    return (tp + fp) / (tp + fp + fn + tn)
