"""Cases that a file lists: a cohort table or a Decathlon datalist."""

import json
import os
from pathlib import Path
from typing import Any

from retina_monai.core.case import Case
from retina_monai.datasets.layouts import SPLIT_NAMES
from retina_monai.errors import InputError, positive_number, unburied
from retina_monai.io.files import split_suffix
from retina_monai.io.tables import read_table, read_text

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
SCALE_COLUMNS = ("um_per_px", "fov_diameter_px")
NOT_GIVEN = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")


def read_cohort(table: Path) -> list[Case]:
    cases = []
    for line, row in read_table(table, ("path", "label", "id", "subject", "eye", *SCALE_COLUMNS)).items():
        cells = {name: row[name] for name in row if name not in ("path", *SCALE_COLUMNS)}
        if not row["path"]:
            cases.append(Case(image=table, input=f"{table.name}, line {line}", cells=cells, fault="the path is empty"))
            continue
        given = {name: cell for name, cell in row.items() if cell.lower() not in NOT_GIVEN}
        with unburied(f"{table}, line {line}"):
            scale = {name: positive_number(name, given[name]) for name in SCALE_COLUMNS if name in given}
        cases.append(_case(table, row["path"], given, cells=cells, **scale))
    return cases


def read_datalist(path: Path) -> list[Case]:
    try:
        sections = json.loads(read_text(path), object_pairs_hook=lambda pairs: _unique_keys(path, pairs))
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(sections, dict) or not sections.keys() & SPLIT_NAMES:
        raise InputError(f"{path} has no 'training', 'validation' or 'test' list")
    cases = []
    for section in (name for name in sections if name in SPLIT_NAMES):
        entries = sections[section] or []
        for entry in entries if isinstance(entries, list) else [None]:
            entry = {"image": entry} if isinstance(entry, str) else entry
            if not isinstance(entry, dict) or not isinstance(entry.get("image"), str):
                raise InputError(f"{path}: '{section}' must be a list of entries that each have one 'image' path")
            given = {name: str(value).strip() for name, value in entry.items() if value not in (None, "")}
            cases.append(_case(path, given.get("image", ""), given, split=SPLIT_NAMES[section], cells={}))
    return cases


def _unique_keys(path: Path, pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(found := {key.strip().lower(): value for key, value in pairs}) < len(pairs):
        raise InputError(f"{path} gives one key twice, among {', '.join(found)}")
    return found


def _case(listing: Path, image: str, given: dict[str, str], **fields: Any) -> Case:
    return Case(
        image=_beside(listing, image),
        input=image,
        id=given.get("id", split_suffix(Path(image))[0]),
        subject=given.get("subject"),
        labels={"vessels": _beside(listing, given["label"])} if "label" in given else {},
        **fields,
    )


def _beside(listing: Path, name: str) -> Path:
    """Paths are relative to the file that lists them, and may have been typed on Windows."""
    path = listing.parent / os.path.expanduser(name)  # Path.expanduser raises on "~odd.jpg"
    return path if os.path.exists(path) else listing.parent / name.replace("\\", "/")
