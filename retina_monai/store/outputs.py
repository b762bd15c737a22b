"""Telling a result folder's own files from photographs that lie among them."""

import os
from contextlib import closing
from pathlib import Path

from retina_monai.io.files import split_suffix
from retina_monai.store import format1
from retina_monai.store.database import Database
from retina_monai.store.names import DATABASE, OUTPUT_ENDING, RECORDS
from retina_monai.store.runs import find_folder, is_format_1


def without_outputs(paths: list[Path]) -> list[Path]:
    """Leave out what an earlier run wrote, also where it was renamed along with its photograph."""
    suspects = [path for path in paths if OUTPUT_ENDING.search(path.name) or RECORDS in path.parts]
    one_in_each = {path.parent: path for path in suspects}
    if not (roots_of := {folder: root for folder, path in one_in_each.items() if (root := find_folder(path))}):
        return paths
    files = {f"{root}/{name}" for root in set(roots_of.values()) for name in _files_of(root)}
    records = tuple({f"{root}/{RECORDS}/" for root in roots_of.values()})
    outputs = {path for path in suspects if (name := path.absolute().as_posix()) in files or name.startswith(records)}
    strangers = [path for path in suspects if path not in outputs and path.parent in roots_of]
    if strangers and not all(map(os.path.exists, files)):
        photographs = {split_suffix(path)[0] for path in set(paths) - set(suspects)}
        outputs |= {path for path in strangers if OUTPUT_ENDING.sub("", path.as_posix()) in photographs}
    return [path for path in paths if path not in outputs]


def _files_of(root: Path) -> set[str]:
    if is_format_1(root):
        return format1.files(root)
    with closing(Database(root / DATABASE)) as database:
        return database.files()
