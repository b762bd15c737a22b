"""What a config computes, apart from how it is spelt."""

import hashlib
import inspect
import json
import re
from collections.abc import Mapping
from typing import Any

from monai.bundle import ConfigComponent, ConfigParser
from monai.utils import optional_import

MODEL_PARTS = ("network_def", "prepare", "equalise", "normalise", "inferer", "postprocessing")
PIPELINE = ("preprocessing", "network_def", "inferer", "postprocessing")
WITHOUT_EFFECT = ("_desc_", "_requires_", "_mode_", "recompute", "drop_rate")  # on a mask
REFERENCE = re.compile(r"@(\w+(?:(?:::|#)\w+)*)")
CHAINS = ("Compose", "Preprocessing", "Postprocessing")
CLASS = "class"


def references(config: object) -> set[str]:
    return {name.replace("#", "::") for name in REFERENCE.findall(str(config))}


def model_settings(config: Mapping[str, Any], parts: tuple[str, ...] = MODEL_PARTS) -> dict[str, Any]:
    """The keys that make a mask what it is, with those they refer to. `train.json` and `inference.json` share them."""
    keys = [key for key in parts if key in config]
    for key in keys:
        keys += {name.split("::")[0] for name in references(config[key])} - set(keys)
    return {key: value for key, value in config.items() if key in keys}


def config_digest(config: Mapping[str, Any]) -> str:
    """Blind to the names of keys, to references, to `1024.0` for `1024`, to nesting, and to defaults spelt out."""
    settings = model_settings(config, PIPELINE)
    # With its classes hidden, the parser resolves references and expressions, and builds nothing.
    hidden = json.loads(json.dumps(settings, default=str).replace('"_target_":', f'"{CLASS}":'))
    parser = ConfigParser(hidden | {"imports": config.get("imports", [])})
    try:
        text = json.dumps(
            [_plain(parser.get_parsed_content(part)) for part in PIPELINE if part in settings], sort_keys=True
        )
    except (RuntimeError, TypeError):  # an expression makes an object, which is known only by its spelling
        text = json.dumps(settings, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return _component(value) if CLASS in value else {key: _plain(item) for key, item in value.items()}
    return float(value) if isinstance(value, int) else value


def _component(config: dict[str, Any]) -> Any:
    # MONAI's own classes may be named without their module, which takes a search.
    path = config[CLASS] if "." in config[CLASS] else ConfigComponent({"_target_": config[CLASS]}).resolve_module_name()
    module, _, name = str(path).rpartition(".")
    kind = optional_import(module, name=name)[0]
    parameters = inspect.signature(getattr(kind, "array_transform", kind)).parameters
    defaults = {key: _plain(parameter.default) for key, parameter in parameters.items()} | {"keys": ["image"]}
    given = {
        key: _plain([value] if key == "keys" and isinstance(value, str) else value) for key, value in config.items()
    }
    arguments = {
        key: value for key, value in given.items() if key not in (CLASS, *WITHOUT_EFFECT) and value != defaults.get(key)
    }
    if name == "FirstChannel":  # which only keeps older weights' masks as they were
        return arguments["network"]
    if name not in CHAINS or arguments.keys() != {"transforms"}:
        return {CLASS: name, **arguments}
    steps = [step for part in arguments["transforms"] for step in (part if isinstance(part, list) else [part])]
    return steps[0] if len(steps) == 1 else steps
