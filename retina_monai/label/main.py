"""The app. MONAI Label loads this file by its name, in the server and again in each training process."""

import retina_monai.label.compat  # noqa: F401

# isort: split
import logging
from pathlib import Path
from typing import Any

from monailabel.interfaces.app import MONAILabelApp

from retina_monai import __version__
from retina_monai.console import explain_errors, show_log
from retina_monai.datasets.served import FINAL, PROPOSED
from retina_monai.errors import InputError, listing
from retina_monai.label.datastore import FolderDatastore, Info
from retina_monai.label.folder import MODELS, ServedFolder
from retina_monai.label.models import find_models
from retina_monai.label.segments import ANATOMY_SEGMENTS, VESSEL_SEGMENTS
from retina_monai.label.tasks import AnyOne, LeastSure, Propose, Train

logger = logging.getLogger("retina_monai.label")  # this module is loaded as `main`


class RetinaApp(MONAILabelApp):
    """`conf` has the user's own `bundles`, and the `options` of every model."""

    def __init__(self, app_dir: str, studies: str, conf: dict[str, Any]) -> None:
        show_log()
        explain_errors()
        self.folder = ServedFolder(Path(studies))
        self.models = find_models(conf["bundles"], self.folder.store / MODELS, conf["options"])
        segments = [*VESSEL_SEGMENTS, *ANATOMY_SEGMENTS]  # on a new sample, Slicer runs a model that has the first
        super().__init__(app_dir, studies, conf, "retina-monai", "Retinal vessel segmentation", __version__, segments)

    def init_datastore(self) -> FolderDatastore:
        return FolderDatastore(self.folder)

    def init_infers(self) -> dict[str, Propose]:
        return {name: Propose(model) for name, model in self.models.items()}

    def init_trainers(self) -> dict[str, Train]:
        return {name: Train(model) for name, model in self.models.items()}

    def init_strategies(self) -> dict[str, LeastSure | AnyOne]:
        return {"least_sure": LeastSure(self.models), "random": AnyOne()}

    def infer(self, request: Info, datastore: object = None) -> Info:
        """The model reads the photograph's own file, as `segment` does, and not the copy that viewers get."""
        name, tag = request["image"], request.get("label_tag") or PROPOSED
        if request["model"] not in self.models:
            raise InputError(f"there is no model '{request['model']}', only {listing(list(self.models))}")
        is_upload = Path(name).is_absolute()
        is_kept = request.get("save_label") and not is_upload
        if is_kept and tag.casefold() == FINAL:
            raise InputError(f"a model's proposal is not saved as a {FINAL} label")
        image = name if is_upload else self.folder.photograph(name)
        file, facts = self._infers[request["model"]](request | {"image": image})
        if is_kept:
            self.datastore().save_label(name, file, tag, {"model": request["model"], "params": facts})
        return {"label": name if is_kept else file, "tag": tag, "file": file, "params": facts}

    def batch_infer(self, request: Info, datastore: object = None) -> Info:
        """MONAI Label's own divides the work by the number of GPUs, even if zero, and stops at the first bad file."""

        def attempt(one: Info, datastore: object) -> Info:
            try:
                return self.infer(one)
            except InputError as error:
                logger.warning("No proposal: %s", error)
                return {"message": str(error)}

        return self._batch_infer({"label_tag": PROPOSED} | request | {"multi_gpu": False}, self.datastore(), attempt)
