"""The measurements that need arteries and veins, on the predictions and on the labels."""

from retina_monai.core.case import Case
from retina_monai.core.prediction import ARTERIES, DISC, VEINS, Layers
from retina_monai.core.threads import map_in_threads
from retina_monai.datasets.eye_masks import layers_of
from retina_monai.datasets.labels import read_disc
from retina_monai.errors import unburied
from retina_monai.evaluation.agreeing import Measured
from retina_monai.evaluation.anatomy_files import offered
from retina_monai.evaluation.anatomy_scoring import Found
from retina_monai.evaluation.predictions import PredictionFiles
from retina_monai.evaluation.scoring import MOST_THREADS, PREDICTIONS, look_at
from retina_monai.evaluation.selection import Selection
from retina_monai.io.artery_vein import read_artery_vein
from retina_monai.measure import eye_columns, measure_eye

OF_THE_VESSELS = eye_columns([])  # scored with the vessel masks


def measure_anatomy(selection: Selection) -> dict[str, list[Measured]]:
    """For each source of arteries and veins, the images that have such a label."""
    layers = {source: offered(found) & {ARTERIES, VEINS, DISC} for source, found in selection.predictions.items()}
    layers = {source: names for source, names in layers.items() if names - {DISC}}
    places = [place for place, case in enumerate(selection.cases) if "artery_vein" in case.labels]

    def measure(place: int) -> dict[str, Measured]:
        return _measure(
            selection.cases[place], {source: selection.predictions[source][place] for source in layers}, layers
        )

    images = list(map_in_threads(measure, places, "Measuring", MOST_THREADS)) if PREDICTIONS in layers else []
    return {source: [image[source] for image in images] for source in layers if images}


def _measure(case: Case, predictions: dict[str, PredictionFiles], names: dict[str, set[str]]) -> dict[str, Measured]:
    """Widths are the photograph's on both sides. A label borrows the predicted disc and fovea if it has none."""
    pixels, field, um_per_px = look_at(case, predictions[PREDICTIONS].row)
    shape = pixels.shape[:2]

    def row(layers: Layers, fovea: tuple[float, float] | None) -> dict[str, object]:
        found = measure_eye(layers, field=field, fovea=fovea, pixels=pixels, um_per_px=um_per_px).findings
        values = {name: value for name, value in found.values.items() if name not in OF_THE_VESSELS}
        return values | {"anatomy_message": found.message}

    found = {source: Found(prediction, shape) for source, prediction in predictions.items()}
    masks = {source: {name: one.layer(name) for name in names[source]} for source, one in found.items()}
    with unburied(case.labels["artery_vein"]):
        label = layers_of(read_artery_vein(case.labels["artery_vein"], shape))
    if (disc := read_disc(case.labels, shape)) is not None or DISC in masks[PREDICTIONS]:
        label[DISC] = masks[PREDICTIONS][DISC] if disc is None else disc
    on_label = row(label, case.points.get("fovea") or found[PREDICTIONS].point("fovea"))
    return {source: Measured(case, row(masks[source], one.point("fovea")), on_label) for source, one in found.items()}
