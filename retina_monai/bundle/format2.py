"""Configs of format 2, which lack what MONAI Label, MONAI Deploy, tracking and federated training look for."""

import re
from typing import Any

COMPOSE = "monai.transforms.Compose"
PREPROCESSING, POSTPROCESSING = (f"retina_monai.transforms.{name}" for name in ("Preprocessing", "Postprocessing"))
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
    if (pred := formats["outputs"]["pred"]).get("channel_def") != {"0": "vessel logit"}:
        return metadata
    outputs = {"pred": pred | {"channel_def": {"0": "background", "1": "vessel"}}}
    return metadata | {"network_data_format": formats | {"outputs": outputs}}


def as_it_was(part: dict[str, Any]) -> Any:
    if _target(part) == POSTPROCESSING and len(part["transforms"]) == 1:
        return part["transforms"][0]
    return part | {"_target_": COMPOSE} if _target(part) == PREPROCESSING else part


def _target(part: Any) -> str | None:
    return part.get("_target_") if isinstance(part, dict) else None
