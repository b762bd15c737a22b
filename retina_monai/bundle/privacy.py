"""What an archive must not hold. Training writes none of it into the files that are packed, but people edit them."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any

from retina_monai.bundle.output import WORK_FOLDER
from retina_monai.bundle.typed import PATH_KEYS
from retina_monai.errors import InputError
from retina_monai.io.tables import read_table

# At the start of a word: /a/b, ~/a, C:\a, \\server\a or file:/
LOCAL_PATH = re.compile(r"""(?<![^\s"'`(\[=,])(/[\w.-]+/|~/|[A-Za-z]:[\\/]|\\{2,}[\w.-]+\\|file:/)[^\s"'`)]+""")


def refuse_private(root: Path, files: Mapping[str, str | dict[str, Any]]) -> None:
    """`files` has texts, and JSON files as they were parsed, by their paths below the bundle's `root`."""
    photographs = _training_names(root)
    for path, content in files.items():
        if private := next(_private(content, photographs), None):
            raise InputError(f"{root / path} holds {private}; take it out before packing")


def _training_names(root: Path) -> set[str]:
    split = root / WORK_FOLDER / "split.csv"
    rows = read_table(split, ["input"]).values() if split.exists() else ()
    names = {PurePath(row["input"]).name for row in rows}
    return {name for name in names if "." in name}  # a DICOM file may be named 1, which any text holds


def _private(content: str | dict[str, Any], photographs: set[str]) -> Iterator[str]:
    if not isinstance(content, str):
        yield from (f"a local path in '{key}'" for key in PATH_KEYS if content.get(key) not in (None, "."))
        content = json.dumps(content, ensure_ascii=False)
    yield from (f"the local path {found[0]}" for found in LOCAL_PATH.finditer(content))
    yield from (f"the name of the training photograph {name}" for name in sorted(photographs) if name in content)
