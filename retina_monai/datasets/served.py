"""A folder that MONAI Label serves: photographs anywhere in it, and what the server keeps below `labels/`."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

from retina_monai.core.case import Case
from retina_monai.datasets.sets import recognise
from retina_monai.errors import InputError
from retina_monai.io.files import split_suffix
from retina_monai.store import without_outputs

LABELS, FINAL, PROPOSED, HISTORY = "labels", "final", "original", "history"
IDS_FILE = f"{LABELS}/ids.json"


def is_served(folder: Path) -> bool:
    """`labels/final` beside `images/final` is just a subfolder of a labelled set."""
    tags = (tag for tag in (FINAL, PROPOSED) if (folder / LABELS / tag).is_dir())
    return (folder / IDS_FILE).is_file() or any(not (folder / "images" / tag).is_dir() for tag in tags)


def without_saved_labels(files: list[Path]) -> list[Path]:
    """Leave out whatever lies in a subfolder of a served folder's `labels/`, at any depth."""
    folders = {path: path.parent for path in files if LABELS in path.parts}
    saved = {folder for folder in set(folders.values()) if any(map(_holds_saved_labels, (folder, *folder.parents)))}
    return [path for path in files if folders.get(path) not in saved] if saved else files


def _holds_saved_labels(folder: Path) -> bool:
    served = folder.parent.parent
    return folder.parent.name == LABELS and is_served(served) and not (served / "images" / folder.name).is_dir()


def served_cases(folder: Path, files: list[Path]) -> list[Case]:
    """A case for each photograph, without its saved label. A labelled set keeps its own labels, subjects and split."""
    files = without_saved_labels(without_outputs(files))
    sets = recognise(folder, files)
    known = {case.image: case for one in sets for case in one.cases()[0]}
    labels = {path for one in sets for path in one.labels()}
    photographs = {path.relative_to(folder).as_posix(): path for path in files if path not in labels}
    ids = _ids(list(photographs), read_ids(folder))
    return [
        replace(known.get(path) or Case(image=path, input=name), id=ids[name]) for name, path in photographs.items()
    ]


def read_ids(folder: Path) -> dict[str, str]:
    """The id of each photograph that the server has seen, by its path below the folder."""
    try:
        return json.loads((folder / IDS_FILE).read_bytes()) if (folder / IDS_FILE).exists() else {}
    except ValueError as error:
        raise InputError(f"{folder / IDS_FILE} is not valid JSON: {error}") from None


def _ids(names: list[str], recorded: dict[str, str]) -> dict[str, str]:
    """The path without its suffix, or with it for `a.jpg` beside `a.png`. No id ever passes to another file."""
    ids, taken = dict(recorded), {name.casefold() for name in recorded.values()}
    stems = {name: split_suffix(Path(name))[0] for name in names if name not in recorded}
    counts = Counter(stem.casefold() for stem in stems.values())
    for name, stem in sorted(stems.items(), key=lambda new: counts[new[1].casefold()]):
        ids[name] = stem if counts[stem.casefold()] == 1 and stem.casefold() not in taken else name
        while ids[name].casefold() in taken:
            ids[name] += "_"
        taken.add(ids[name].casefold())
    return ids


def saved_labels(folder: Path, files: list[Path]) -> dict[str, dict[str, Path]]:
    """Those of `files` that are in `labels/<tag>/`, by tag and then by id. Of two for one id, the newer counts."""
    labels: dict[str, dict[str, Path]] = {}
    depth = len(folder.parts)
    for path in files:
        if len(parts := path.parts[depth:]) > 2 and parts[0] == LABELS and parts[1] != HISTORY:
            tagged, name = labels.setdefault(parts[1], {}), split_suffix(Path(*parts[2:]))[0]
            if name not in tagged or path.stat().st_mtime_ns > tagged[name].stat().st_mtime_ns:
                tagged[name] = path
    return labels
