"""What a result folder holds beside masks, and which model they came from."""

import json
from pathlib import Path
from typing import Any

from retina_monai.errors import InputError
from retina_monai.io.files import write_json

FORMAT = 1
RUN_FILE, TABLE_FILE, RECORDS = "run.json", "results.csv", "records"
OTHER = {"weights_sha256": "other weights", "threshold": "another threshold", "config_sha256": "another config"}


def read_run(folder: Path) -> dict[str, Any] | None:
    """`run.json`, or None for a folder that is not ours."""
    try:
        run = json.loads((folder / RUN_FILE).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    if not isinstance(run, dict) or "retina_monai_format" not in run:
        return None
    if run["retina_monai_format"] > FORMAT:
        raise InputError(f"{folder} was written by a newer retina-monai; upgrade to open it")
    return run


def find_run(path: Path) -> Path | None:
    """The result folder that a file lies in."""
    return next(
        (folder for folder in path.absolute().parents if (folder / RECORDS).is_dir() and read_run(folder)), None
    )


def begin_run(folder: Path, run: dict[str, Any]) -> None:
    """Write `run.json`, unless that would mix two models' results or replace a stranger's files."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    if earlier := read_run(folder):
        if changed := [name for name, value in run["model"].items() if earlier["model"].get(name) != value]:
            raise InputError(f"{folder} holds results made with {OTHER[changed[0]]}; choose another output folder")
    elif taken := [name for name in (RUN_FILE, TABLE_FILE) if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]} is not from `segment` and would be replaced; choose another folder")
    write_json(folder / RUN_FILE, {"retina_monai_format": FORMAT, **run})
    (folder / RECORDS).mkdir(exist_ok=True)
