"""Configs of format 2, which lack what MONAI Label, MONAI Deploy, tracking and federated training look for."""

import hashlib
import re
from pathlib import Path
from typing import Any

from monai.bundle import ConfigParser

from retina_monai.bundle.record import TrainingRecord
from retina_monai.logits import output_channels

COMPOSE = "monai.transforms.Compose"
PREPROCESSING, POSTPROCESSING = (f"retina_monai.transforms.{name}" for name in ("Preprocessing", "Postprocessing"))
FIRST_CHANNEL = "retina_monai.networks.FirstChannel"
OLD_CHANNELS = {"0": "vessel logit"}
PATH_IMPORT = "$from pathlib import Path"
OLD_FINISH = re.compile(r"(\$workflow\.finish\((?!.*@settings).*)\)")
FINISH_ARGUMENTS = {"training": "@settings", "inference": "@settings, @handlers", "evaluation": "@settings, @handlers"}
EVALUATOR = {
    "_target_": "retina_monai.training.RetinaEvaluator",
    "validation": "@validation",
    "network": "@network_def",
    "val_handlers": "@validate::handlers",
}


def upgraded(config: dict[str, Any]) -> dict[str, Any]:
    """A whole config, as it is spelt today. One of today's comes back as it is."""
    config = dict(config)
    if _target(config.get("preprocessing")) == COMPOSE and len(config["preprocessing"]) == 2:
        config["preprocessing"] = config["preprocessing"] | {"_target_": PREPROCESSING}
    if "postprocessing" in config:
        config["postprocessing"] = _chained(config["postprocessing"])
    old = {task: call for task in FINISH_ARGUMENTS if (call := OLD_FINISH.fullmatch(str(config.get(task))))}
    config |= {task: f"{call[1]}, {FINISH_ARGUMENTS[task]})" for task, call in old.items()}
    if "training" in old:
        config.setdefault("validate", {"handlers": [], "evaluator": dict(EVALUATOR)})
    if "inference" in old:
        config["evaluator"] = dict(config["evaluator"])
        config.setdefault("handlers", config["evaluator"].pop("val_handlers", []))  # where `tracking=` puts its own
    if "evaluation" in old:
        config["imports"] = list(dict.fromkeys([*config["imports"], PATH_IMPORT]))
        config["scores"] = config["scores"] | {"settings": "@settings"}
        config = {"settings": None, "handlers": [], "evaluator": "@scores"} | config
    return config


def _chained(step: Any) -> dict[str, Any]:
    """An override such as `postprocessing::threshold` is meant for the chain's first step."""
    if _target(step) != POSTPROCESSING:
        return {"_target_": POSTPROCESSING, "transforms": [step]}
    if arguments := {key: value for key, value in step.items() if key != "transforms" and not key.startswith("_")}:
        first, *others = step["transforms"]
        return {"_target_": POSTPROCESSING, "transforms": [first | arguments, *others]}
    return step


def upgraded_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    """MONAI Label numbers its segments by `channel_def`."""
    formats = metadata["network_data_format"]
    if (pred := formats["outputs"]["pred"]).get("channel_def") != OLD_CHANNELS:
        return metadata
    outputs = {"pred": pred | {"channel_def": {"0": "background", "1": "vessel"}}}
    return metadata | {"network_data_format": formats | {"outputs": outputs}}


def with_its_channels(config: dict[str, Any], root: Path) -> dict[str, Any]:
    """Training used to teach the vessels to all of a network's channels, so two are not background and vessel."""
    network, weights = config.get("network_def"), root / "models/model.pt"
    if network is None or _target(network) == FIRST_CHANNEL or not _was_trained_then(weights):
        return config
    if output_channels(ConfigParser(config).get_parsed_content("network_def")) == 1:
        return config
    return config | {"network_def": {"_target_": FIRST_CHANNEL, "network": network}}


def _was_trained_then(weights: Path) -> bool:
    metadata = weights.parents[1] / "configs/metadata.json"
    if not (weights.is_file() and metadata.is_file() and OLD_CHANNELS["0"].encode() in metadata.read_bytes()):
        return False
    return TrainingRecord.beside(weights).weights_sha256 == hashlib.sha256(weights.read_bytes()).hexdigest()


def as_it_was(part: dict[str, Any]) -> Any:
    if _target(part) == FIRST_CHANNEL:
        return part["network"]
    if _target(part) == POSTPROCESSING and len(part["transforms"]) == 1:
        return part["transforms"][0]
    return part | {"_target_": COMPOSE} if _target(part) == PREPROCESSING else part


def _target(part: Any) -> str | None:
    return part.get("_target_") if isinstance(part, dict) else None
