"""Bundles and checkpoints of format 1, whose configs name classes where they then were."""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

from retina_monai.bundle import format2
from retina_monai.bundle.identity import model_settings

MOVED = {
    r"engines\.segmenter": "inference",
    r"engines\.cohort": "workflows.segment",
    r"engines\.(?:budget|data|gan|trainer|training)|handlers": "training",
    r"bundle\.evaluation": "workflows.evaluate_bundle",
}
QUALITY_STEP = "retina_monai.transforms.AssessQualityd"


def upgraded(config: dict[str, Any]) -> dict[str, Any]:
    """A config of any format, as it is spelt today. One of today's comes back as it is."""
    return format2.upgraded(_respelt(config))


def _respelt(config: Any) -> Any:
    if isinstance(config, str):
        for old, new in MOVED.items():
            config = re.sub(rf"\bretina_monai\.(?:{old})\b", f"retina_monai.{new}", config)
    elif isinstance(config, list):
        return [_respelt(item) for item in config]
    elif isinstance(config, dict):
        unread = ["keys"] if str(config.get("_target_")).endswith("AssessQualityd") else []
        return {key: _respelt(value) for key, value in config.items() if key not in unread}
    return config


def config_digests(config: Mapping[str, Any]) -> list[str]:
    """What a result folder of format 1 may know this config by: its text, also with `1024` for `1024.0`."""

    def as_it_was(part: dict[str, Any]) -> Any:
        return part | {"keys": "image"} if part.get("_target_") == QUALITY_STEP else format2.as_it_was(part)

    def whole(number: str) -> float:
        return int(value) if (value := float(number)).is_integer() and value else value

    text = json.dumps([model_settings(config), config.get("preprocessing")], default=str)
    spellings = (json.loads(text, object_hook=as_it_was, parse_float=number) for number in (float, whole))
    return sorted({hashlib.sha256(json.dumps(one, sort_keys=True).encode()).hexdigest() for one in spellings})
