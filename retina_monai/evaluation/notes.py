"""What a reader must know before quoting the figures."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from retina_monai.datasets import subjects_of
from retina_monai.errors import listing
from retina_monai.evaluation.pooling import Pool
from retina_monai.evaluation.predictions import PredictionFiles
from retina_monai.evaluation.scoring import PREDICTIONS
from retina_monai.evaluation.selection import Selection

FEW_SUBJECTS = 10
NAMED = 5


def write_notes(selection: Selection, pools: dict[str, Pool], folders: dict[str, Path]) -> list[str]:
    notes = list(_about_the_images(selection, pools[PREDICTIONS]))
    for source, folder in folders.items():
        found = _about_the_predictions(selection.predictions[source], pools[source])
        notes += [f"{folder}: {note}" if len(folders) > 1 else note for note in found]
    return notes


def _about_the_images(selection: Selection, pool: Pool) -> Iterator[str]:
    names = subjects_of([*pool.cases, *(one.case for one in selection.left_out)])
    seen = set(names[len(pool.cases) :])
    if related := [case.input for case, name in zip(pool.cases, names, strict=False) if name in seen]:
        yield f"The weights have seen other images of the same subjects, which may flatter: {listing(related, NAMED)}."
    sensitivities = zip(pool.cases, pool.single_images()["fov"]["sensitivity"], strict=True)
    if empty := [case.input for case, sensitivity in sensitivities if np.isnan(sensitivity)]:
        yield f"These labels are empty, and are scored as showing no vessels: {listing(empty, NAMED)}."
    if unknown := sum(not case.subject for case in pool.cases):
        yield f"The subjects of {unknown} images are guessed from their names; a cohort table can give them."
    if (subjects := len(set(pool.subjects))) == 1:
        yield "One subject gives no intervals."
    elif subjects < FEW_SUBJECTS:
        yield f"Intervals from only {subjects} subjects are too narrow."


def _about_the_predictions(predictions: list[PredictionFiles], pool: Pool) -> Iterator[str]:
    images = list(zip(pool.cases, predictions, (_marked_share(fov) for fov, _ in pool.overlaps), strict=True))
    if not all(one.run for one in predictions):
        yield "Masks from elsewhere are all scored: nothing tells which images their model has seen."
    if any(one.run and not one.run.facts["record_is_of_these_weights"] for one in predictions):
        yield (
            "The bundle's record of training images is missing or belongs to other weights. Images that these weights "
            "learned from may have been scored, which would flatter them."
        )
    if other := [case.input for case, one, _ in images if one.pixel_hash and one.pixel_hash != case.pixel_hash]:
        yield f"Paired by name alone, since the segmented photograph has other pixels: {listing(other, NAMED)}."
    if pool.maps and not pool.has_probabilities:
        yield f"Only {pool.maps} of {len(images)} images have a probability map, so there is no AUC."
    if cut := pool.maps - sum(one.probability not in (None, one.path) for one in predictions):
        yield f"Grey images without a mask beside them ({cut}) were read as probabilities and cut at 0.5."
    if empty := [case.input for case, _, marked in images if not marked]:
        yield f"No vessel is predicted in: {listing(empty, NAMED)}."
    if full := [case.input for case, _, marked in images if marked > 0.5]:
        yield f"Most of the field is predicted as vessel, as in an inverted mask, in: {listing(full, NAMED)}."


def _marked_share(overlap: np.ndarray) -> float:
    tp, fp, fn, tn = overlap[:4]
    return (tp + fp) / (tp + fp + fn + tn)
