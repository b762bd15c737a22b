"""Pairing masks with photographs by id, never by order."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from retina_monai.datasets.layouts import LABEL_ENDING, MASK_ENDING, RC_SLO, recognise
from retina_monai.errors import InputError, listing
from retina_monai.io.files import find_images, split_suffix
from retina_monai.results.names import without_outputs

DRIVE_PHOTOGRAPH = re.compile(r"(?<=\d)_(training|test)$")

logger = logging.getLogger(__name__)


def mask_ids(folder: Path, files: list[Path]) -> dict[Path, str]:
    """Each mask's id. Of a labelled set, only the labels are masks."""
    ids = _ids(folder, files, ("label", "label2"))
    if len(ids) < len(files):
        logger.info("%s is a labelled set: its %d other files are not measured.", folder, len(files) - len(ids))
    return ids


class Photographs:
    """The photographs below a folder, for the masks with these ids."""

    def __init__(self, folder: Path, masks: Iterable[tuple[Path, str]]) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder of photographs")
        self.folder = folder
        self._folders_of_masks: dict[str, set[Path]] = defaultdict(set)
        names = {path: _key(mask_id).name for path, mask_id in masks}
        for path, name in names.items():
            self._folders_of_masks[_without_ending(name)].add(path.parent)
        # Where the two share a folder, `a.jpg` is the photograph of `a_mask.png` and no mask itself.
        partners = {_without_ending(name) for name in names.values() if _without_ending(name) != name}
        labels = {path for path, name in names.items() if name not in partners}
        files = without_outputs(list(find_images(folder.resolve())))
        ids = {path: key for path, key in _ids(folder.resolve(), files, ("image",)).items() if path not in labels}
        if not ids:
            raise InputError(f"no photographs were found in {folder}")
        self.paths = set(ids)
        self._by_id: dict[PurePosixPath, list[Path]] = defaultdict(list)
        self._by_name: dict[str, set[PurePosixPath]] = defaultdict(set)
        for path, photograph_id in ids.items():
            if path.suffix == ".gz" and path.with_suffix("") in ids:
                continue
            for key in {_key(photograph_id), _key(DRIVE_PHOTOGRAPH.sub("", photograph_id))}:
                self._by_id[key].append(path)
                self._by_name[key.name].add(key)

    def of(self, mask_id: str) -> Path:
        """The one with the mask's id, with or without its ending, or else the only one of that name."""
        keys = [_key(mask_id), _key(_without_ending(mask_id))]
        found = next((self._by_id[key] for key in keys if key in self._by_id), [])
        if not found and len(self._folders_of_masks[_without_ending(keys[0].name)]) == 1:
            alike = {other for key in keys for other in self._by_name.get(key.name, ()) if _is_nested(key, other)}
            found = sorted(path for key in alike for path in self._by_id[key])
        if not found:
            raise InputError(f"{self.folder} has no photograph for '{_without_ending(mask_id)}'")
        if len(found) > 1:
            raise InputError(f"more than one photograph could be this mask's: {listing(found, 3)}")
        return found[0]


def _ids(folder: Path, files: list[Path], wanted: tuple[str, ...]) -> dict[Path, str]:
    ids = {path: split_suffix(path.relative_to(folder))[0] for path in files}
    for roles in (roles for layout, roles in recognise(folder, files) if layout is not RC_SLO):
        for role, match, path in roles:
            if role in wanted:
                ids[path] = "/".join(filter(None, [match.groupdict().get("part"), match["id"]]))
            else:
                ids.pop(path, None)
    return ids


def _key(name: str) -> PurePosixPath:
    return PurePosixPath(name.casefold())


def _without_ending(stem: str) -> str:
    shorter, found = LABEL_ENDING.subn("", stem)
    return shorter if found else MASK_ENDING.sub("", stem)


def _is_nested(one: PurePosixPath, other: PurePosixPath) -> bool:
    """`a/1` may be `1`, named from a folder further up. It is never `b/1`."""
    return all(a == b for a, b in zip(reversed(one.parts), reversed(other.parts), strict=False))
