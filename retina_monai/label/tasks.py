"""Inference, training and the choice of the next sample, behind MONAI Label's interfaces."""

import tempfile
from pathlib import Path
from typing import Any

from monailabel.interfaces.tasks.infer_v2 import InferTask, InferType
from monailabel.interfaces.tasks.strategy import Strategy
from monailabel.interfaces.tasks.train import TrainTask

from retina_monai.core.numbers import positive_number
from retina_monai.errors import InputError, listing
from retina_monai.imaging.quality import CAUSE, GRADABLE
from retina_monai.label import rounds, sampling
from retina_monai.label.datastore import FolderDatastore, Info
from retina_monai.label.models import Model
from retina_monai.label.segments import as_label
from retina_monai.label.viewer import encode_proposal

# What MONAI Label and its clients add to a request. The device is the server's own option.
NOT_SETTINGS = ("model", "client_id", "name", "gpus", "multi_gpu", "local_rank", "device")
SCORING_SECONDS = 20.0


class Propose(InferTask):
    """It names no weights file, or MONAI Label's `/model` routes would overwrite and delete that."""

    def __init__(self, model: Model) -> None:
        super().__init__(InferType.SEGMENTATION, model.segments, 2, model.description())
        self.model = model

    def info(self) -> Info:
        return super().info() | {"description": self.model.description()}

    def is_valid(self) -> bool:
        return True

    def __call__(self, request: Info) -> tuple[str, Info]:
        suffix = request.get("result_extension") or ".nrrd"
        result = self.model.segment(Path(request["image"]))
        data = encode_proposal(as_label(result), result.picture, suffix)
        with tempfile.NamedTemporaryFile(suffix=suffix, delete=False) as file:  # MONAI Label removes it
            file.write(data)
        doubt = sampling.uncertainty(result.scores, result.levels)
        facts = {"bundle": str(self.model.served()), "uncertainty": doubt, "flags": result.quality.flags}
        quality = {name: result.quality.values[name] for name in (GRADABLE, CAUSE)}
        return file.name, {"label_names": self.model.segments} | facts | quality


class Train(TrainTask):
    def __init__(self, model: Model) -> None:
        super().__init__(f"Fine-tune {model.name} on the final labels")
        self.model = model

    def config(self) -> Info:
        return {"max_minutes": rounds.DEFAULT_MINUTES, "max_steps": 0}

    def stats(self) -> Info:
        """The latest round's outcome. Slicer shows `best_metric`, and without an `epoch` its bar starts full."""
        outcomes = [facts["outcome"] for facts in self.model.rounds().values()]
        return outcomes[-1] | {"epoch": 0, "best_metric": outcomes[-1].get("validation_dice", 0)} if outcomes else {}

    def __call__(self, request: Info, datastore: FolderDatastore) -> Info:
        if not request.pop("pretrained", True):
            raise InputError("training here starts from the served weights; see `retina-monai train --recipe scratch`")
        settings = {key: value for key, value in request.items() if key not in NOT_SETTINGS}
        return rounds.train_round(self.model, datastore.folder.root, settings)


class LeastSure(Strategy):
    def __init__(self, models: dict[str, Model]) -> None:
        super().__init__("The photograph that the model is least sure of, among those not flagged")
        self.models = {name: model for name, model in models.items() if not model.is_anatomy}

    def info(self) -> Info:
        return super().info() | {"config": {"model": list(self.models), "max_seconds": SCORING_SECONDS}}

    def __call__(self, request: Info, datastore: FolderDatastore) -> dict[str, Any]:
        if (name := request.get("model") or next(iter(self.models))) not in self.models:
            raise InputError(f"there is no vessel model '{name}', only {listing(list(self.models))}")
        seconds = positive_number("max_seconds", request.get("max_seconds") or SCORING_SECONDS)
        return sampling.least_sure(datastore.folder, self.models[name], seconds)


class AnyOne(Strategy):
    def __init__(self) -> None:
        super().__init__("Any photograph that has no final label")

    def __call__(self, request: Info, datastore: FolderDatastore) -> Info:
        return sampling.any_one(datastore.folder)
