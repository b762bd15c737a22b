"""Running a bundle's configs with MONAI's own parser, and guarding them against mistyped overrides."""

import difflib
import logging
import sys
import traceback
from collections import ChainMap, UserDict
from pathlib import Path
from typing import Any

from monai.bundle import ConfigParser, ConfigWorkflow

from retina_monai.bundle import format1
from retina_monai.bundle.identity import references
from retina_monai.bundle.typed import as_typed
from retina_monai.console import explain_errors, show_log
from retina_monai.errors import InputError, listing, unburied

CONFIGS = {"training": "train.json", "evaluation": "evaluate.json", "inference": "inference.json"}
SECTIONS = ("train", "validate")

# These bundles log through Python's own settings, and MONAI would remark on that at every run.
logging.getLogger("monai.bundle.workflows").addFilter(lambda record: "logging file" not in record.getMessage())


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
        workflow.initialize()
    return workflow


def run_config(root: Path, config: str, overrides: dict[str, Any], recipe: str | None = None) -> Any:
    with unburied():
        return open_workflow(root, config, overrides, recipe).run()[0]


def check_overrides() -> None:
    """A config's first step. MONAI takes a misspelt override in silence, and its command line garbles values.

    It also brings an older bundle up to date, and fills in `settings`: the config as overridden, for the record.
    """
    if not (running := _running_workflows()):
        return
    workflow = running[0]
    workflow.parser.set(format1.upgraded(workflow.parser.get()))
    files = [workflow.config_root_path / name for task, name in CONFIGS.items() if task in workflow.parser.get()]
    defaults = ChainMap(*(ConfigParser.load_config_file(file) for file in files if file.exists()))
    if _is_bundle_command():
        show_log()
        explain_errors()
        workflow.parser.update(dict(as_typed(sys.argv, defaults)))
    if workflow.parser["bundle_root"] == ".":
        workflow.parser["bundle_root"] = workflow.config_root_path.absolute().parent
    config = {key: value for key, value in workflow.parser.get().items() if key != "settings"}
    _refuse_unknown(config, {"_meta_", workflow.run_id, workflow.init_id, workflow.final_id, *defaults})
    workflow.parser["settings"] = UserDict(config)  # the parser would resolve what is in a plain dict


def _refuse_unknown(config: dict[str, Any], known: set[str]) -> None:
    """A misspelt key is one that the bundle's own file lacks, and that nothing refers to."""
    used = {*known, *references(config)}
    sections = {name: part for name, part in config.items() if name in SECTIONS}
    for key in [*config.keys() - sections, *(f"{name}::{key}" for name, part in sections.items() for key in part)]:
        if not any(f"{name}::".startswith(f"{key}::") for name in used):
            hint = "".join(f"; did you mean '{name}'?" for name in difflib.get_close_matches(key, used, 1))
            raise InputError(f"'{key}' is not a setting of this config{hint}")


def finish(summary: Any) -> Any:
    """A config's last step, which gives the bundle command its message and exit status."""
    if _is_bundle_command():
        print(summary)
        if status := getattr(summary, "exit_status", 0):
            sys.exit(status)
    return summary


def _is_bundle_command() -> bool:
    """Whether the calling workflow is the one that `python -m monai.bundle` opened, and not one inside it."""
    module = getattr(getattr(sys.modules["__main__"], "__spec__", None), "name", None)
    return module == "monai.bundle.__main__" and len(_running_workflows()) == 1


def _running_workflows() -> list[ConfigWorkflow]:
    """Those on the call stack, innermost first."""
    callers = (frame.f_locals.get("self") for frame, _ in traceback.walk_stack(None))
    return list(dict.fromkeys(caller for caller in callers if isinstance(caller, ConfigWorkflow)))
