"""One photograph's arteries, veins, disc, fovea and side, against whichever labels it has."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from retina_monai.core.case import Case, Point
from retina_monai.core.eyes import normal_eye
from retina_monai.core.numbers import read_number
from retina_monai.core.prediction import ARTERIES, DISC, VEINS
from retina_monai.datasets.labels import read_disc
from retina_monai.datasets.lists import NOT_GIVEN
from retina_monai.errors import unburied
from retina_monai.evaluation.maps import read_prediction
from retina_monai.evaluation.predictions import PredictionFiles
from retina_monai.io.artery_vein import read_artery_vein
from retina_monai.io.photograph import read_photograph
from retina_monai.metrics.anatomy import Fraction, dice_fraction, kind_fractions, point_error

Tally = dict[str, Fraction]


def tally(case: Case, prediction: PredictionFiles, offered: Collection[str]) -> Tally:
    """The figures that the case's labels and the source's `offered` layers and columns allow."""
    with unburied(case.image):
        shape = read_photograph(case.image).pixels.shape[:2]
    found = Found(prediction, shape)
    figures: Tally = {}
    if "artery_vein" in case.labels and {ARTERIES, VEINS} & {*offered}:
        figures.update(_arteries_and_veins(case, found, offered))
    if DISC in offered and (disc := read_disc(case.labels, shape)) is not None:
        shared, total = dice_fraction(found.layer(DISC), disc)
        figures["disc_dice"] = shared / total if total else 1, 1
    for name, truth in case.points.items():
        if f"{name}_x_px" in offered or name in offered:
            point = found.point(name)
            figures[f"{name}_error"] = point_error(point, truth, shape[1]), 1
            figures[f"{name}_found"] = point is not None, 1
    if case.eye and "eye_found" in offered:
        side = normal_eye(prediction.row.get("eye_found") or "")
        figures |= {"eye_right": (side == case.eye, 1), "eye_wrong": (side not in ("", case.eye), 1)}
    return figures


class Found:
    def __init__(self, prediction: PredictionFiles, shape: tuple[int, ...]) -> None:
        self.prediction, self.shape = prediction, shape

    def layer(self, name: str) -> np.ndarray:
        if name not in self.prediction.layers:
            return np.zeros(self.shape, bool)
        return read_prediction(replace(self.prediction, path=self.prediction.layers[name]), self.shape)[0]

    def point(self, name: str) -> Point | None:
        """From the row or, where that has no such column, the middle of the layer."""
        if f"{name}_x_px" not in self.prediction.row:
            rows, columns = np.nonzero(self.layer(name))
            return (columns.mean() + 0.5, rows.mean() + 0.5) if len(rows) else None
        cells = {axis: self.prediction.row.get(f"{name}_{axis}_px") for axis in "xy"}
        if any(cell is None or str(cell).lower() in NOT_GIVEN for cell in cells.values()):
            return None
        with unburied(f"the row of {self.prediction.stem}"):
            return read_number(f"{name}_x", cells["x"]), read_number(f"{name}_y", cells["y"])


def _arteries_and_veins(case: Case, found: Found, offered: Collection[str]) -> Iterator[tuple[str, Fraction]]:
    with unburied(case.labels["artery_vein"]):
        label = read_artery_vein(case.labels["artery_vein"], found.shape)
    if not (label.arteries.any() or label.veins.any()):  # such as a final label of vessels and the disc
        return
    arteries, veins = (found.layer(name) & ~label.unknown for name in (ARTERIES, VEINS))
    if ARTERIES in offered:
        yield "artery_dice", dice_fraction(arteries, label.arteries)
    if VEINS in offered:
        yield "vein_dice", dice_fraction(veins, label.veins)
    if ARTERIES in offered and VEINS in offered:
        fractions = kind_fractions((arteries, veins), (label.arteries, label.veins), label.unknown)
        yield from zip(("av_accuracy", "av_found"), fractions, strict=True)
