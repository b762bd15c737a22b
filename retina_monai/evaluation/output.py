"""The output folder, in which only an earlier evaluation's files are ever replaced."""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from retina_monai.core.case import Case
from retina_monai.errors import InputError

FORMAT_KEY, FORMAT = "retina_monai_evaluation", 1
SUMMARY, IMAGES, MEASUREMENTS, PAGE = "summary.json", "images.csv", "agreement.csv", "evaluation.html"
DIFFERENCES = "differences"
DIFFERENCE_NAME = re.compile(r"\d+_[\w.-]*_difference\.png")


def difference_name(place: int, case: Case) -> str:
    name = re.sub(r"[^\w.-]+", "_", case.id, flags=re.ASCII)[-80:]
    return f"{DIFFERENCES}/{place + 1:03}_{name}_difference.png"


def check_free(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, not a folder")
    taken = [name for name in (SUMMARY, IMAGES, MEASUREMENTS, PAGE, DIFFERENCES) if os.path.lexists(out / name)]
    if taken and not _is_ours(out):
        raise InputError(f"{out / taken[0]} is not from `evaluate` and would be replaced; choose another folder")


def _is_ours(out: Path) -> bool:
    try:
        summary = json.loads((out / SUMMARY).read_bytes())
    except (OSError, ValueError):
        return False
    return isinstance(summary, dict) and FORMAT_KEY in summary


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A folder to write in. Its files move to `out` only when all are there, so a refusal leaves `out` as it was."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".evaluating-", dir=out) as name:
        stage = Path(name)
        (stage / DIFFERENCES).mkdir()
        yield stage
        (stage / SUMMARY).replace(out / SUMMARY)  # first, since it marks the others as ours
        (out / DIFFERENCES).mkdir(exist_ok=True)
        for path in (out / DIFFERENCES).iterdir():
            if DIFFERENCE_NAME.fullmatch(path.name):
                path.unlink()
        for path in [path for path in stage.rglob("*") if path.is_file()]:
            path.replace(out / path.relative_to(stage))
