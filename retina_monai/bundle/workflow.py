"""Running a bundle's configs with MONAI's own parser, and guarding them against mistyped overrides."""

import difflib
import logging
import re
import sys
import traceback
from collections import UserDict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from monai.bundle import ConfigParser, ConfigWorkflow

from retina_monai.bundle import format1, format2, tracking
from retina_monai.bundle.identity import model_settings, references
from retina_monai.bundle.typed import as_typed
from retina_monai.console import explain_errors, show_log
from retina_monai.core.memory import end_soon
from retina_monai.errors import InputError, listing, unburied

CONFIGS = {"training": "train.json", "evaluation": "evaluate.json", "inference": "inference.json"}
SECTIONS = ("train", "validate")
FIRST_STEP = "$workflow.check_overrides()"
ADDED_BY_MONAI = ("_meta_", "run_name", "save_execute_config")  # its other keys are referred to by its handlers

# These bundles log through Python's own settings, and MONAI would remark on that at every run.
logging.getLogger("monai.bundle.workflows").addFilter(lambda record: "logging file" not in record.getMessage())


class Settings(UserDict):
    """The config as overridden. The parser would resolve what is in a plain dict."""

    is_command = False  # whether `python -m monai.bundle` is running this very config


def open_workflow(root: Path, config: str, overrides: dict[str, Any], recipe: str | None = None) -> ConfigWorkflow:
    """Overrides that are None are not given. Paths must be `Path`s, which the parser leaves alone."""
    files = [root / f"configs/{config}.json"]
    if recipe not in (None, "default"):
        recipes = {path.stem.removeprefix("recipe_"): path for path in sorted(root.glob("configs/recipe_*.json"))}
        if recipe not in recipes:
            raise InputError(f"{root.name} has no recipe '{recipe}', only {listing(['default', *recipes])}")
        files.append(recipes[recipe])
    given = {key: value for key, value in overrides.items() if value is not None}
    with unburied():
        workflow = ConfigWorkflow([str(file) for file in files], **{"bundle_root": root, **given})
        _settle(workflow)
        workflow.parser["initialize"] = [step for step in workflow.parser.get("initialize", []) if step != FIRST_STEP]
        workflow.initialize()
    return workflow


def run_config(root: Path, config: str, overrides: dict[str, Any], recipe: str | None = None) -> Any:
    with unburied():
        return open_workflow(root, config, overrides, recipe).run()[0]


def read_config(path: Path) -> dict[str, Any]:
    return format1.upgraded(ConfigParser.load_config_file(path))


def inference_keys(root: Path) -> set[str]:
    """The keys of a bundle's inference that decide its masks, which its evaluation takes too."""
    config = read_config(root / "configs/inference.json")
    return {*model_settings(config), *config.keys() & {"exported", "vessel_bundle"}}


def check_overrides() -> None:
    """A config's first step, for a workflow that MONAI opened. Only the call stack leads from a config to that."""
    callers = (frame.f_locals.get("self") for frame, _ in traceback.walk_stack(None))
    if not (workflow := next((caller for caller in callers if isinstance(caller, ConfigWorkflow)), None)):
        return
    program = getattr(getattr(sys.modules["__main__"], "__spec__", None), "name", None)
    if is_command := program == "monai.bundle.__main__":
        end_soon()
        show_log()
        explain_errors()
    _settle(workflow, sys.argv if is_command else [])
    workflow.parser["settings"].is_command = is_command


def _settle(workflow: ConfigWorkflow, words: Sequence[str] = ()) -> None:
    """Bring an older config up to date, refuse misspelt overrides, and fill in `settings`.

    `words` is the command line, whose paths and numbers MONAI garbles.
    """
    parser, folder = workflow.parser, workflow.config_root_path.absolute()
    files = [folder / name for task, name in CONFIGS.items() if task in parser.get()]
    defaults = {key: value for file in files if file.exists() for key, value in read_config(file).items()}
    for key, value in parser.get().items():
        if isinstance(defaults.get(key), dict) and isinstance(value, str) and re.fullmatch(r"\w[\w.]*", value):
            parser[key] = {"_target_": value}  # a class by its name alone
    parser.set(format1.upgraded(parser.get()))
    parser.update(dict(as_typed(words, defaults)))
    if parser["bundle_root"] == ".":
        parser["bundle_root"] = folder.parent
    parser.set(format2.with_its_channels(parser.get(), Path(parser["bundle_root"])))
    tracking.fit(parser)
    config = {key: value for key, value in parser.get().items() if key != "settings"}
    known = {*ADDED_BY_MONAI, workflow.run_id, workflow.init_id, workflow.final_id, *defaults, *_nested(defaults)}
    _refuse_unknown(config, known | (inference_keys(Path(parser["bundle_root"])) if "evaluation" in config else set()))
    parser["settings"] = Settings({key: value for key, value in config.items() if key not in tracking.KEYS})


def _nested(config: dict[str, Any]) -> list[str]:
    return [f"{name}::{key}" for name in SECTIONS for key in config.get(name, ())]


def _refuse_unknown(config: dict[str, Any], known: set[str]) -> None:
    """A misspelt key is one that the bundle's own file lacks, and that nothing refers to."""
    used = {*known, *references(config)}
    for key in [*config.keys() - SECTIONS, *_nested(config)]:
        if not any(f"{name}::".startswith(f"{key}::") for name in used):
            hint = "".join(f"; did you mean '{name}'?" for name in difflib.get_close_matches(key, used, 1))
            raise InputError(f"'{key}' is not a setting of this config{hint}")


def finish(summary: Any, settings: Settings | None = None, handlers: list[Any] | None = None) -> Any:
    """A config's last step. It shows handlers the figures, and gives the bundle command its message and status."""
    if handlers:
        tracking.report(summary.metrics, handlers)
    if settings and settings.is_command:
        print(summary)
        if status := getattr(summary, "exit_status", 0):
            sys.exit(status)
    return summary
