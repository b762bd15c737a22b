"""MONAI's `tracking=`, which adds MLflow's handlers and keys to a config before any of it runs."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from monai.bundle import ConfigParser
from monai.bundle.utils import DEFAULT_MLFLOW_SETTINGS

KEYS = ("tracking_uri", "experiment_name", "run_name", "save_execute_config", "is_not_rank0")
MLFLOW: Any = DEFAULT_MLFLOW_SETTINGS["configs"]
SAVED_CONFIG = re.compile(r".* \+ '/(config_\w+\.json)'", re.DOTALL)


def fit(parser: ConfigParser) -> None:
    """What it adds takes `output_dir` for an expression that gives a text, and a step's output for a list."""
    if "@output_dir + " in (uri := str(parser.get("tracking_uri"))):
        parser["tracking_uri"] = uri.replace("@output_dir + ", "str(@output_dir) + ")
    if saved := SAVED_CONFIG.fullmatch(str(parser.get("save_execute_config"))):
        parser["save_execute_config"] = f"$str(@output_dir) + '/{saved[1]}'"
    if "is_not_rank0" in parser and parser.get("handlers") == []:  # an older evaluation had no place for one
        parser["handlers"] = [dict(MLFLOW["evaluator"])]
    for handler in parser.get("train::handlers", []):
        if isinstance(handler, dict) and "from_engine(['loss']" in str(handler.get("output_transform")):
            handler["output_transform"] = "$lambda losses: losses['loss']"


def report(metrics: Mapping[str, float], handlers: Sequence[Any]) -> None:
    """Show a finished run's figures to handlers, as an Ignite engine of one step."""
    from ignite.engine import Engine  # slow to import, and most runs have no handlers

    engine = Engine(lambda engine, _: engine.state.metrics.update(metrics))
    for handler in handlers:
        handler.attach(engine)
    engine.run([None])
