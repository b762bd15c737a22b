"""Numbers as people type them."""

import math
import re
import unicodedata
from functools import lru_cache

from retina_monai.errors import InputError

DECIMAL = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[\s,.'_\u2019])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?")
PLAUSIBLE = {"fov_diameter_px": (32, 30_000), "um_per_px": (0, 999), "learning_rate": (0, 999)}
PLAUSIBLE |= {f"{point}_{axis}": (-20_000, 20_000) for point in ("disc", "fovea") for axis in "xy"}


def read_number(name: str, value: object) -> float:
    """Read an option or a table's cell, with a decimal comma or point, and with or without grouped thousands.

    `1,380` and `1.380` have two readings. One is taken only if the other makes no sense for what `name` is.
    """
    readings = _readings(value)
    if not readings:
        raise InputError(f"{name} must be a number, not {value!r}")
    if len(readings) == 1:
        return readings[0]
    least, most = PLAUSIBLE.get(name, (-math.inf, math.inf))
    if len(plausible := [number for number in readings if least <= number <= most]) != 1:
        raise InputError(f"{name} of {value!r} could mean {readings[0]:g} or {readings[1]:g}; write one of those")
    return plausible[0]


def positive_number(name: str, value: object) -> float:
    if not any(number > 0 for number in _readings(value)):
        raise InputError(f"{name} must be a number above zero, not {value!r}")
    number = read_number(name, value)
    if name == "fov_diameter_px" and number < PLAUSIBLE[name][0]:  # such as 1.380 that a spreadsheet made 1.38
        raise InputError(f"{name} must be at least {PLAUSIBLE[name][0]} px, not {value!r}")
    return number


def whole_number(name: str, value: object) -> int:
    """A count of at least one."""
    if (number := positive_number(name, value)) % 1:
        raise InputError(f"{name} must be a whole number, not {value!r}")
    return int(number)


def _readings(value: object) -> list[float]:
    return _parse(str(value), may_be_grouped=isinstance(value, str))


@lru_cache(maxsize=1024)  # a table gives the same scale in row after row
def _parse(text: str, may_be_grouped: bool) -> list[float]:
    """As a decimal first, and then as grouped thousands."""
    text = unicodedata.normalize("NFKC", text).strip().replace("\N{MINUS SIGN}", "-")
    spellings = [text.replace(",", ".")] if DECIMAL.fullmatch(text) else []
    if may_be_grouped and (grouped := GROUPED.fullmatch(text)):
        spellings.append(text.replace(grouped["mark"], "").replace(",", "."))
    return [number for number in map(float, spellings) if math.isfinite(number)]
