"""The many ways to write which eye a photograph shows."""

import re
import unicodedata
from functools import lru_cache

SPELLINGS = {
    "left": ("left", "l", "le", "lt", "os", "oculussinister", "sinister", "links", "gauche", "og", "izquierdo", "oi"),
    "right": ("right", "r", "re", "rt", "od", "oculusdexter", "dexter", "rechts", "droit", "derecho"),
}
SIDES = {spelling: side for side, spellings in SPELLINGS.items() for spelling in spellings}


@lru_cache(maxsize=256)
def normal_eye(text: str) -> str:
    """`left` for `OS`, `L` or `Left eye`, `right` likewise, and empty for anything else, such as `OU` or `1`."""
    words = re.split(r"[(),/]", re.sub(r"eye|[\s._-]", "", unicodedata.normalize("NFKC", text).casefold()))
    sides = {SIDES.get(word, "") for word in words if word}
    return sides.pop() if len(sides) == 1 else ""
