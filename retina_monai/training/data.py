"""Labelled photographs in memory at the working scale, and the batches drawn from them."""

import copy
import hashlib
import logging
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from monai.transforms import Compose

from retina_monai.bundle.record import TrainingRecord
from retina_monai.core.case import Case
from retina_monai.core.threads import map_in_threads
from retina_monai.datasets import split_by_subject, training_cases
from retina_monai.datasets.identity import identified, with_copies
from retina_monai.datasets.labelled import Sources
from retina_monai.errors import InputError, listing, root_cause
from retina_monai.transforms.following import with_all_planes
from retina_monai.transforms.planes import Item, as_array

PLANES = ("image", "label", "fov", "weight")
AUGMENTED = (*PLANES, "vessels", "landmarks")  # all that a worker process needs of an item

logger = logging.getLogger(__name__)


class TrainingData:
    """Reads and checks every case before training starts, and splits them into `training` and `validation`.

    Each item has its `Case`, with its `pixel_hash`, under `case`.

    Args:
        validation_dir: data to validate on. Without it, subjects are held out of `dataset_dir`.
        seen: what the starting weights have seen.
    """

    UNLABELLED = "their labels mark no vessel"

    def __init__(
        self,
        *,
        dataset_dir: Sources,
        validation_dir: Sources,
        validation_fraction: float,
        preprocessing: Callable[[Item], Item],
        seen: TrainingRecord,
        fov_diameter_px: float | None = None,
    ) -> None:
        self.preprocessing, self.scale = preprocessing, {"fov_diameter_px": fov_diameter_px}
        self.training: list[Item] = []
        self.validation: list[Item] = []
        if not dataset_dir:  # MONAI's tools build the trainer only to look at it
            return
        held_out = [replace(case, split="validation") for case in self._cases(validation_dir)]
        items = self._load_all(self._cases(dataset_dir) + held_out)
        if empty := [item["case"].input for item in items if not self._is_labelled(item)]:
            logger.warning("Left out, as %s: %s", self.UNLABELLED, listing(empty))
        items = list(filter(self._is_labelled, items))
        cases = [item["case"] for item in items]
        learned, chosen = (with_copies(side, seen.signatures, cases) for side in (seen.learned_from, seen.chosen_on))
        sides = split_by_subject(cases, validation_fraction, learned, chosen)
        by_case = {id(item["case"]): item for item in items}
        self.training, self.validation = ([by_case[id(case)] for case in side] for side in sides)
        logger.info("Training on %d images and validating on %d.", self.training_images, len(self.validation))
        if known := sum(item["case"].pixel_hash in learned for item in self.validation):
            logger.warning("The starting weights learned from %d validation images, which flatters the score.", known)

    @property
    def training_images(self) -> int:
        return len({item["case"].pixel_hash for item in self.training})  # one may be given twice

    def validation_through(self, preprocessing: Callable[[Item], Item]) -> list[Item]:
        """The validation images as another pipeline prepares them."""
        other = copy.copy(self)
        other.preprocessing = preprocessing
        return other._load_all([item["case"] for item in self.validation])

    def _load_all(self, cases: list[Case]) -> list[Item]:
        loaded = list(map_in_threads(self._load, cases, "Reading"))
        if faults := [fault for fault in loaded if isinstance(fault, str)]:
            raise InputError("; ".join(faults[:20]) + (f"; and {len(faults) - 20} more" if len(faults) > 20 else ""))
        items = [item for item in loaded if isinstance(item, dict)]
        if guessed := [item["case"].input for item in items if not item["geometry"].fov.is_scale_known]:
            logger.warning("No rim was found, so the scale is a guess without fov_diameter_px: %s", listing(guessed))
        return items

    def _load(self, case: Case) -> Item | str:
        try:
            item = self.preprocessing(self.scale | case.as_item())
        except (InputError, RuntimeError) as error:
            if not isinstance(cause := root_cause(error), InputError):
                raise
            return str(cause) if cause.about else f"{case.image}: {cause}"
        item["case"] = identified(case, item.pop("picture").pixels)
        return self._compact(item | {"image": as_array(item["image"])})  # MONAI's own steps leave tensors

    def _cases(self, sources: Sources) -> list[Case]:
        return training_cases(sources)

    def _is_labelled(self, item: Item) -> bool:
        return item["label"].any()

    def _compact(self, item: Item) -> Item:
        # Full-size masks are needed only to validate, and take an eighth of the memory as bits.
        return item | {key: np.packbits(item[key]) for key in ("truth", "scored") if item[key] is not None}

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for side in (self.training, self.validation):
            digest.update(str([item["case"].pixel_hash for item in side]).encode())
            for item in side:
                digest.update(item["truth"].tobytes())
        return digest.hexdigest()


class PatchBatches(torch.utils.data.Dataset):
    """Batch number `index` of an endless series. It depends on that and the seed alone, so a run can resume."""

    def __init__(self, *, data: list[Item], augmentation: Compose, batch_size: int, seed: int) -> None:
        self.data = [{key: item[key] for key in AUGMENTED if key in item} for item in data]
        self.augmentation, self.batch_size, self.seed = with_all_planes(augmentation), batch_size, seed

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        random = np.random.default_rng([self.seed, index])
        self.augmentation.set_random_state(int(random.integers(2**32)))
        cut = (self.augmentation(self.data[n]) for n in random.integers(len(self.data), size=self.batch_size))
        patches = [patch for samples in cut for patch in (samples if isinstance(samples, list) else [samples])]
        return {key: torch.from_numpy(np.stack([patch[key] for patch in patches], dtype=np.float32)) for key in PLANES}
