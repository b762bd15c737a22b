"""Output names: distinct, the same on every rerun, and never those of a file that is not ours."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from retina_monai.core.case import Case
from retina_monai.io.files import split_suffix, write_json
from retina_monai.results.folder import RECORDS, find_run

NAMES_FILE = f"{RECORDS}/names.json"
PROBABILITY_ENDING, OVERLAY_ENDING = "_probability.png", "_overlay.jpg"
OUTPUT_ENDING = re.compile(r"_(vessels|probability|overlay)\.(png|jpg|nii\.gz|nrrd|dcm)$", re.IGNORECASE)


def read_claims(folder: Path) -> dict[str, dict[str, Any]]:
    """For each stem that is taken: the `source` that it belongs to, and that file's `size`."""
    return json.loads((folder / NAMES_FILE).read_bytes()) if (folder / NAMES_FILE).exists() else {}


def without_outputs(paths: list[Path]) -> list[Path]:
    """Leave out what an earlier run wrote."""
    alike = {path.parent: path for path in paths if OUTPUT_ENDING.search(path.name)}
    runs = {folder for path in alike.values() if (folder := find_run(path))}
    stems = {folder / stem for folder in runs for stem in read_claims(folder)}
    records = {folder / RECORDS for folder in runs}

    def is_output(path: Path) -> bool:
        stem, has_ending = OUTPUT_ENDING.subn("", str(path.absolute()))
        return bool(has_ending) and (Path(stem) in stems or not records.isdisjoint(Path(stem).parents))

    return [path for path in paths if not (runs and is_output(path))]


def claim_stems(folder: Path, cases: list[Case]) -> list[str]:
    """The stem, below `folder`, of each case's outputs. They are recorded before any is written."""
    claims = read_claims(folder)
    owned: dict[str, list[str]] = {}
    for stem, claim in claims.items():
        owned.setdefault(claim["source"], []).append(stem)
    files = (path.relative_to(folder).as_posix() for path in folder.rglob("*_*"))
    taken = {stem.casefold() for stem in claims}
    taken |= {OUTPUT_ENDING.sub("", name).casefold() for name in files if OUTPUT_ENDING.search(name)}
    stems, seen = [], Counter[str]()
    for case in cases:
        source = os.path.realpath(case.image)
        claim = {"source": source, "size": os.path.getsize(source) if os.path.isfile(source) else None}
        if seen[source] < len(owned.get(source, [])):  # a table may list one file twice
            stem = owned[source][seen[source]]
        else:
            candidates = _candidates(Path(case.place or "row"))
            stem = next(name for name in candidates if name.casefold() not in taken or _moved(claims.get(name), claim))
        seen[source] += 1
        claims[stem] = claim
        taken.add(stem.casefold())
        stems.append(stem)
    write_json(folder / NAMES_FILE, claims)
    return stems


def _candidates(place: Path) -> Iterator[str]:
    stem, suffix = split_suffix(place)
    yield stem
    yield stem + suffix.replace(".", "_")
    yield from (f"{stem}_{number}" for number in count(2))


def _moved(earlier: dict[str, Any] | None, claim: dict[str, Any]) -> bool:
    """A file of the same name and size is gone from where it was, so its folder has been moved or renamed."""
    if earlier is None or claim["size"] is None:
        return False
    return earlier["size"] == claim["size"] and not os.path.exists(earlier["source"])
