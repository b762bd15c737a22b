"""Saving a run as it goes, and taking it up again after a kill."""

import json
import logging
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from ignite.engine import Events

from retina_monai import processes
from retina_monai.bundle import format1, format2
from retina_monai.errors import InputError
from retina_monai.io.files import write_atomically
from retina_monai.logits import output_channels
from retina_monai.networks.weights import serialise
from retina_monai.training.trainer import RetinaTrainer

# A run may go on from other paths, on another device, or with other handlers watching.
INCIDENTAL = ("bundle_root", "dataset_dir", "validation_dir", "output_dir", "device", "workers", "_meta_", "validate")

logger = logging.getLogger(__name__)


def settings_identity(config: Mapping[str, Any]) -> dict[str, str]:
    kept = (key for key in config if key not in INCIDENTAL)
    return {f"settings ({key})": json.dumps(config[key], sort_keys=True, default=str) for key in kept}


def _comparable(identity: dict[str, str]) -> dict[str, str]:
    """With the settings as they are spelt today."""
    keys = {name: found[1] for name in identity if (found := re.fullmatch(r"settings \((.*)\)", name))}
    config = format1.upgraded({key: json.loads(identity[name]) for name, key in keys.items()})
    config["network_def"] = format2.as_it_was(config["network_def"])
    config.get("train", {}).pop("handlers", None)
    return identity | settings_identity(config)


def _taught_every_channel(identity: dict[str, str]) -> bool:
    return "settings (threshold)" in identity and format2.POSTPROCESSING not in identity["settings (postprocessing)"]


class Checkpoint:
    """`identity` holds what makes this run the one that it is. Another run's checkpoint is never used or replaced."""

    def __init__(self, path: Path, identity: dict[str, str], every_seconds: float = 30) -> None:
        self.path, self.identity, self.every_seconds = path, identity, every_seconds
        self.saved_at = time.monotonic()

    def attach(self, trainer: RetinaTrainer) -> None:
        self._resume(trainer)
        if processes.rank() == 0:
            # Not as an iteration ends, when the epoch's validation may still be to come.
            trainer.add_event_handler(Events.ITERATION_STARTED, self._save_when_due)
            trainer.add_event_handler(Events.EPOCH_COMPLETED, self._save)

    def _resume(self, trainer: RetinaTrainer) -> None:
        saved: dict[str, Any] = processes.on_first(
            lambda: torch.load(self.path, "cpu", weights_only=True) if self.path.exists() else {}
        )
        if not saved:
            return
        earlier, now = _comparable(saved["identity"]), _comparable(self.identity)
        if changed := [name for name, value in now.items() if name not in earlier or earlier[name] != value]:
            raise InputError(
                f"{self.path.parents[1]} holds a run with other {changed[0]}; choose another output folder"
            )
        if _taught_every_channel(saved["identity"]) and output_channels(trainer.module) > 1:
            raise InputError(
                f"{self.path.parents[1]} holds an earlier release's run, which taught the vessels to every output "
                "channel; finish it with that release, or choose another output folder"
            )
        for name, part in trainer.stateful.items():
            part.load_state_dict(saved["state"][name])
        logger.info("Resuming at step %d, %.0f%% of the way.", trainer.budget.steps, 100 * trainer.budget.progress)

    def _save_when_due(self, trainer: RetinaTrainer) -> None:
        if time.monotonic() - self.saved_at > self.every_seconds:
            self._save(trainer)

    def _save(self, trainer: RetinaTrainer) -> None:
        state = {name: part.state_dict() for name, part in trainer.stateful.items()}
        write_atomically(self.path, serialise({"identity": self.identity, "state": state}))
        self.saved_at = time.monotonic()
