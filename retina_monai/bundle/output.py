"""The bundle that training starts from, and the one that it leaves."""

import copy
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from retina_monai.bundle import format1, format2
from retina_monai.bundle.identity import model_settings
from retina_monai.bundle.locate import SHIPPED
from retina_monai.bundle.record import TrainingRecord
from retina_monai.core.case import Case
from retina_monai.errors import InputError
from retina_monai.io.files import write_atomically, write_json
from retina_monai.logits import output_channels
from retina_monai.networks.export import write_exports
from retina_monai.networks.weights import load_weights, serialise

WEIGHTS, WORK_FOLDER = "models/model.pt", "training"
CARD = """# {name}, trained on other data

{summary}

It started from {start}. `models/record.json` holds hashes and signatures of the photographs that the weights
learned from and were chosen on. No figure published for the shipped `{name}` applies to these weights.

For research, not for diagnosis.
"""


class OutputBundle:
    """`output_dir` as a bundle in the making. Creating it loads the starting weights into `network`.

    Without an `output_dir`, as in federated training, there is no `work_folder` and nothing can be saved.
    """

    def __init__(
        self,
        *,
        bundle_root: str | os.PathLike[str],
        output_dir: str | os.PathLike[str] | None,
        network: torch.nn.Module,
        from_scratch: bool,
        settings: Mapping[str, Any],
    ) -> None:
        self.source, self.root, self.network = Path(bundle_root), Path(output_dir or ""), network
        self.work_folder = None if output_dir is None else self.root / WORK_FOLDER
        self.config = settings
        if self.work_folder:
            self._check_free()
        self.from_scratch = from_scratch
        self.start_hash = "" if from_scratch else load_weights(network, self.source / WEIGHTS)
        self.start_record = TrainingRecord("") if from_scratch else TrainingRecord.beside(self.source / WEIGHTS)

    def _check_free(self) -> None:
        root = self.root.resolve()
        if root == self.source.resolve() or (root.parent == SHIPPED and root.exists()):
            raise InputError(f"training would replace the weights in {self.root}; choose another output folder")
        if root.exists() and not root.is_dir():
            raise InputError(f"{self.root} is a file, not a folder")
        parts = ("configs", "models", "LICENSE", "docs/README.md")
        taken = [part for part in parts if (root / part).exists()]
        if taken and not (root / WORK_FOLDER / "checkpoint.pt").exists():
            raise InputError(f"{self.root / taken[0]} would be replaced; choose another output folder")

    def save(
        self,
        weights: dict[str, torch.Tensor],
        learned_from: Sequence[Case],
        chosen_on: Sequence[Case],
        facts: dict[str, Any],
        summary: str,
    ) -> None:
        write_atomically(self.root / WEIGHTS, serialise(weights))
        digest = load_weights(self.network, self.root / WEIGHTS)
        write_exports(self.network, self.root / WEIGHTS, digest)
        learned = {*self.start_record.learned_from, *(case.pixel_hash for case in learned_from)}
        chosen = {*self.start_record.chosen_on, *(case.pixel_hash for case in chosen_on)} - learned
        signatures = self.start_record.signatures | {c.pixel_hash: c.signature for c in (*learned_from, *chosen_on)}
        record = TrainingRecord(digest, sorted(learned), sorted(chosen), facts, dict(sorted(signatures.items())))
        record.save_beside(self.root / WEIGHTS)
        write_atomically(self.root / "LICENSE", (self.source / "LICENSE").read_bytes())
        start = "random weights" if self.from_scratch else f"the weights with SHA-256 `{self.start_hash}`"
        card = CARD.format(name=self.config["_meta_"]["name"], summary=summary, start=start)
        write_atomically(self.root / "docs/README.md", card.encode())
        self._save_configs()

    def _metadata(self) -> dict[str, Any]:
        metadata = copy.deepcopy(format2.upgraded_metadata(self.config["_meta_"]))
        metadata.pop("eval_metrics", None)
        formats = metadata["network_data_format"]
        channels = output_channels(self.network, formats["inputs"]["image"]["num_channels"])
        formats["outputs"]["pred"]["num_channels"] = channels
        return metadata | {"data_source": "See docs/README.md"}

    def _save_configs(self) -> None:
        """The source's configs, with the network and the preprocessing that these weights were trained with."""
        for path in sorted((self.source / "configs").iterdir(), key=lambda path: path.name == "inference.json"):
            if path.name in ("train.json", "inference.json"):
                trained = model_settings(self.config)
                write_json(self.root / "configs" / path.name, format1.upgraded(json.loads(path.read_bytes())) | trained)
            elif path.name == "metadata.json":
                write_json(self.root / "configs" / path.name, self._metadata())
            elif path.name == "evaluate.json":
                write_json(self.root / "configs" / path.name, format1.upgraded(json.loads(path.read_bytes())))
            elif path.is_file():
                write_atomically(self.root / "configs" / path.name, path.read_bytes())
