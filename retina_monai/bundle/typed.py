"""The bundle command's options as they were typed. Fire reads `2024_01` as a number and `2,000` as two."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from retina_monai.core.numbers import read_number, whole_number

PATH_KEYS = ("bundle_root", "dataset_dir", "validation_dir", "output_dir")
COUNTS = ("max_steps", "max_epochs", "batch_size", "patch_size", "working_diameter")
QUANTITIES = ("max_minutes", "fov_diameter_px", "um_per_px")
DIGITS = re.compile(r"[+-]?[\d.,][\d\s.,'_]*")


def as_typed(words: Sequence[str], defaults: Mapping[str, Any]) -> Iterator[tuple[str, Path | float]]:
    """The paths and numbers among a command's words. `defaults` is the config before any override."""
    for word, following in pairwise([*words, ""]):
        name, has_value, value = word.lstrip("-").partition("=")
        key, text = name.replace("-", "_"), value if has_value else following
        if not word.startswith("--"):
            continue
        if key in PATH_KEYS and (not text.startswith("[") or Path(text).exists()):
            yield key, Path(text)
        elif not DIGITS.fullmatch(text) or text.isdecimal():
            continue
        elif key in COUNTS:
            yield key, whole_number(key, text)
        elif key in QUANTITIES or ("," in text and isinstance(defaults.get(key), int | float)):
            yield key, read_number(key, text)
