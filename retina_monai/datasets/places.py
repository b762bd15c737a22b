"""Where in a result folder the photographs that a table lists belong."""

import os
import posixpath
import re
from collections import defaultdict
from pathlib import Path

ABSOLUTE = re.compile(r"/|[A-Za-z]:")
MOST_FOLDERS = 3


def places(names: list[str], folder: Path) -> list[str]:
    """The path below the table's folder or, for a photograph elsewhere, below what those in its tree share."""
    home = _parts(Path(os.path.abspath(folder)).as_posix())  # resolving would follow links
    paths = [posixpath.split(name.replace("\\", "/")) for name in names]
    absolute = {parent: _absolute(parent, home) for parent in {parent for parent, _ in paths}}
    prefixes, trees = {}, defaultdict(list)
    for parent, parts in absolute.items():
        if parts[: len(home)] == home:
            prefixes[parent] = parts[len(home) :]
        else:
            trees[parts[:1]].append(parent)
    for parents in trees.values():
        shared = len(_parts(posixpath.commonpath(["/".join(absolute[parent]) for parent in parents])))
        prefixes |= {parent: absolute[parent][shared:][-MOST_FOLDERS:] for parent in parents}
    return ["/".join([*prefixes[parent], "_" if name in ("", ".", "..") else name]) for parent, name in paths]


def _absolute(parent: str, home: tuple[str, ...]) -> tuple[str, ...]:
    parent = os.path.expanduser(parent).replace("\\", "/") if parent.startswith("~") else parent
    return _parts(parent if ABSOLUTE.match(parent) else "/".join([*home, parent]))


def _parts(path: str) -> tuple[str, ...]:
    return tuple(filter(None, posixpath.normpath("/" + path).split("/")))
