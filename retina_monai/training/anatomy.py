"""The anatomy bundle's data and validation. Each photograph may have any of its kinds of label."""

import logging
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from retina_monai.anatomy import lessons
from retina_monai.anatomy.division import apply_kinds
from retina_monai.anatomy.maps import CELL_PX, DISC, to_cells
from retina_monai.core.case import Case
from retina_monai.core.threads import map_in_threads
from retina_monai.datasets import find_photographs, training_cases
from retina_monai.datasets.labelled import Sources
from retina_monai.inference import Anatomist
from retina_monai.training.data import TrainingData
from retina_monai.training.validation import Validation, dice, side_by_side
from retina_monai.transforms.planes import Item, as_array

DISC_DIAMETER = 0.15  # of the field's, roughly

logger = logging.getLogger(__name__)


class AnatomyData(TrainingData):
    """As `TrainingData`. Draw batches from `lessons`, in which each kind of label has its share.

    Args:
        teacher: the starting weights. What they find stands in for each label that a photograph lacks, so that
            learning one output does not spoil the others. Without one, such an output learns nothing there.
        self_training: take the teacher's cleaned-up decisions, to improve on it, rather than its maps as they are.
        unlabelled_dir: photographs that only the teacher labels.
        shares: how often photographs are drawn, by the first that fits: `arteries`, `disc`, `points`, `unlabelled`.
    """

    UNLABELLED = "their labels mark no artery, vein, disc or fovea"

    def __init__(
        self,
        *,
        teacher: Anatomist | None,
        self_training: bool,
        unlabelled_dir: Sources,
        shares: Mapping[str, float],
        **data: Any,
    ) -> None:
        super().__init__(**data)
        self.teacher, self.self_training = teacher, self_training
        if teacher and unlabelled_dir and self.training:
            known = {item["case"].pixel_hash for item in self.training + self.validation}
            found = self._load_all(find_photographs(unlabelled_dir))
            self.training += [item for item in found if item["case"].pixel_hash not in known]
        self.lessons = _balanced(list(map_in_threads(self._with_lessons, self.training, "Labelling")), shares)

    def _cases(self, sources: Sources) -> list[Case]:
        return training_cases(sources, ("artery_vein", "disc", "fovea"))

    def _is_labelled(self, item: Item) -> bool:
        return bool(item["truth"].planes or item["truth"].points)

    def _compact(self, item: Item) -> Item:
        return {key: value for key, value in item.items() if key != "vessel_mask"}

    def _with_lessons(self, item: Item) -> Item:
        truth, fov, diameter = item["truth"], item["fov"][0], item["geometry"].working_field().diameter
        points, taught = truth.points, {}
        if self.teacher:
            seen = self.teacher.predict(item)
            logits, vessels = as_array(seen["pred"]), item["vessels"][0]
            if self.self_training:
                taught = lessons.from_teacher(seen["anatomy"], logits, vessels, diameter)
            else:
                taught = lessons.from_maps(logits, vessels)
        label, weight = lessons.stack(lessons.from_labels(truth, to_cells(fov).shape, diameter), taught, fov)
        if len(disc := np.argwhere(label[DISC] > 127)):
            points = {"disc": CELL_PX * disc.mean(axis=0)[::-1]} | points
        return item | {"label": label, "weight": weight, "landmarks": list(points.values())}


def _balanced(items: list[Item], shares: Mapping[str, float]) -> list[Item]:
    """Each item, repeated about as often as its group's share asks."""
    groups = [next(iter(item["truth"].planes), "points" if item["truth"].points else "unlabelled") for item in items]
    odds = {group: shares[group] / count for group, count in Counter(groups).items()}
    unit = min(odds.values(), default=1) / 4
    return [item for item, group in zip(items, groups, strict=True) for _ in range(round(odds[group] / unit))]


class AnatomyValidation(Validation):
    """An image's Dice is the mean over its labels, at the working scale.

    Arteries and veins are scored where the label and the vessel mask agree on a vessel. A point is scored as a
    circle of a disc's size, so one that is a tenth of a disc off has about 0.87.
    """

    def _dice(self, item: Item) -> float:
        truth, found = item["truth"], item["anatomy"]
        labels, scores = {name: plane > 127 for name, plane in truth.planes.items()}, []
        if "arteries" in labels:
            both = (labels["arteries"] | labels["veins"]) & (item["vessels"][0] > 127)
            arteries, veins = apply_kinds(both, found.division.kinds)
            scores.append((dice(arteries, labels["arteries"] & both) + dice(veins, labels["veins"] & both)) / 2)
        if "disc" in labels:
            disc = found.disc.mask(item["fov"].shape[1:]) & (item["fov"][0] > 0) if found.disc else None
            scores.append(0 if disc is None else dice(disc, labels["disc"]))
        size = DISC_DIAMETER * item["geometry"].working_field().diameter
        for name, point in truth.points.items():
            place = found.fovea if name == "fovea" else found.disc and found.disc.centre
            apart = 1 if place is None else min(1, np.linalg.norm(place - point) / size)
            scores.append(2 / np.pi * (np.arccos(apart) - apart * np.sqrt(1 - apart**2)))
        return float(np.mean(scores))

    def _picture(self, item: Item) -> np.ndarray:
        """Arteries are white, and veins and the disc grey."""
        found, shape = item["anatomy"], item["fov"].shape[1:]
        planes = dict(
            zip(("arteries", "veins"), apply_kinds(item["vessels"][0] > 127, found.division.kinds), strict=True)
        )
        planes |= {"disc": found.disc.mask(shape)} if found.disc else {}
        drawn = np.zeros((2, *shape), np.uint8)
        for name, shade in (("disc", 60), ("veins", 140), ("arteries", 255)):
            for picture, masks in zip(drawn, (item["truth"].planes, planes), strict=True):
                picture[masks.get(name, picture * 0) > 0] = shade
        return side_by_side(item["image"][1], *drawn)
