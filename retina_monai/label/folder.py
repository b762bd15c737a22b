"""The served folder. Its files are the only state, so the server and its training process always agree."""

import hashlib
import json
import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from retina_monai.datasets import served
from retina_monai.datasets.served import FINAL, HISTORY, IDS_FILE, LABELS
from retina_monai.errors import InputError, unburied
from retina_monai.io.files import find_images, split_suffix, write_atomically, write_json
from retina_monai.io.photograph import read_photograph
from retina_monai.label.segments import RENUMBERED_SUFFIX, checked_final
from retina_monai.label.viewer import encode_view

MODELS, CACHE = "models", f"{LABELS}/.cache"
VIEWS_KEPT = 16
NOT_ON_WINDOWS = re.compile(r'[<>:"\\|?*\x00-\x1f]')  # in a file's name, and Slicer may run there
LISTING_SHARE = 0.05  # of the server's time; MONAI Label asks for a count of the photographs at every request


class ServedFolder:
    """`photographs` maps ids to files, and `labels` does so for each tag."""

    def __init__(self, root: Path) -> None:
        self.root, self.store, self.cache = root, root / LABELS, root / CACHE
        (self.store / FINAL).mkdir(parents=True, exist_ok=True)
        self.scan()

    def scan(self) -> None:
        started, files = time.monotonic(), list(find_images(self.root))
        cases, recorded = served.served_cases(self.root, files), served.read_ids(self.root)
        if (ids := recorded | {case.input: case.id for case in cases}) != recorded:
            write_json(self.root / IDS_FILE, ids)
        self.photographs: dict[str, Path] = {case.id: case.image for case in cases}
        self.labels = served.saved_labels(self.root, files)
        self._next_scan = started + (time.monotonic() - started) / LISTING_SHARE

    def ids(self) -> list[str]:
        if time.monotonic() > self._next_scan:
            self.scan()
        return list(self.photographs)

    def unlabelled(self) -> list[str]:
        return [name for name in self.ids() if not self.label(name, FINAL)]

    def photograph(self, name: str) -> Path:
        if name not in self.photographs:
            self.scan()
        if name not in self.photographs:
            raise InputError(f"{self.root} has no photograph with the id '{name}'")
        return self.photographs[name]

    def label(self, name: str, tag: str) -> Path | None:
        return self.labels.get(tag, {}).get(name)

    def stamp(self, name: str) -> str:
        """Changes when the photograph's file does."""
        path = self.photograph(name)
        return _digest(f"{path} {path.stat().st_size} {path.stat().st_mtime_ns}")

    def view_name(self, name: str) -> str:
        """Slicer keeps downloads by name, so no two pictures may share one."""
        stem = NOT_ON_WINDOWS.sub("_", PurePosixPath(name).name[-60:])
        return f"{stem}-{self.stamp(name)[:8]}.nrrd"

    def view(self, name: str) -> Path:
        """The file that a viewer gets. Only the latest few are kept."""
        path, source = self.cache / "views" / self.view_name(name), self.photograph(name)
        if not path.exists():
            with unburied(source):
                write_atomically(path, encode_view(read_photograph(source)))
        path.touch()
        for old in sorted(path.parent.glob("*.nrrd"), key=lambda view: view.stat().st_mtime_ns)[:-VIEWS_KEPT]:
            old.unlink()
        return path

    def add_photograph(self, name: str, file: Path) -> str:
        """Slicer goes on to use the volume's own name, such as `1: Fundus`, so the id is that name as it is."""
        parts, suffix = Path(name).parts, split_suffix(file)[1]
        if not parts or parts[0] == LABELS or Path(name).anchor or any(re.search(r"^\.|\0", part) for part in parts):
            raise InputError(f"'{name}' can't be the id of a photograph in {self.root}")
        with unburied(f"the upload '{name}'"):
            pixels = read_photograph(file).pixels
        self.scan()
        if name in self.photographs and np.array_equal(read_photograph(self.photographs[name]).pixels, pixels):
            return name
        path = self.root / f"{name}{suffix}"
        if path.exists() or name.casefold() in map(str.casefold, served.read_ids(self.root).values()):
            raise InputError(f"the id '{name}' is taken in {self.root}; give the upload another name")
        write_atomically(path, file.read_bytes())
        self.scan()
        return served.read_ids(self.root)[path.relative_to(self.root).as_posix()]

    def save_label(self, name: str, file: Path, tag: str, info: Mapping[str, Any] | None = None) -> None:
        """The label that it replaces goes to the history. So does this one, if it is refused or renumbered."""
        if not re.fullmatch(r"\w[\w-]*", tag) or tag.casefold() in (HISTORY, MODELS):
            raise InputError(f"'{tag}' can't be a label's tag")
        source, suffix, data = self.photograph(name), split_suffix(file)[1], file.read_bytes()
        try:
            if not suffix:
                raise InputError("its file name does not end as an image's does, such as in .nii.gz or .nrrd")
            # Now, while the annotator can put it right, and not when training starts.
            renumbered = checked_final(file, source, info or {}) if tag == FINAL else None
        except InputError as error:
            kept = self._keep(name, file, "refused")
            raise InputError(f"the label for '{name}' was not accepted, and is kept as {kept}: {error}") from None
        if renumbered:
            self._keep(name, file, "sent")
            suffix, data = RENUMBERED_SUFFIX, renumbered
        path = self.store / tag / f"{name}{suffix}"
        earlier = {found for found in (path, self.label(name, tag)) if found and found.exists()}
        for label in earlier:
            if label.read_bytes() != data:
                self._keep(name, label, tag)
        write_atomically(path, data)
        for label in earlier:
            if not label.samefile(path):
                label.unlink()
        self.labels.setdefault(tag, {})[name] = path

    def remove_label(self, name: str, tag: str) -> None:
        self.scan()
        while label := self.label(name, tag):
            self._keep(name, label, tag)
            label.unlink()
            self.scan()

    def _keep(self, name: str, file: Path, kind: str) -> Path:
        path = self.store / HISTORY / name / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}_{kind}{split_suffix(file)[1]}"
        write_atomically(path, file.read_bytes())
        return path

    def notes(self, name: str, tag: str = "") -> dict[str, Any]:
        """What clients have said of a photograph or, given a tag, of its label."""
        path = self._notes_file(name, tag)
        return json.loads(path.read_bytes()) if path.exists() else {}

    def write_notes(self, name: str, tag: str, notes: dict[str, Any]) -> None:
        write_json(self._notes_file(name, tag), notes)

    def _notes_file(self, name: str, tag: str) -> Path:
        return self.store / ".notes" / f"{_digest(f'{tag}/{name}')}.json"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]
