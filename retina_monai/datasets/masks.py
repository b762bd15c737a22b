"""Masks from any tool, and the photographs that they were made from."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from retina_monai.core.prediction import ARTERIES, DISC, VEINS, VESSELS
from retina_monai.datasets.layouts import ENDINGS
from retina_monai.datasets.pairing import LABEL_ENDING, MASK_ENDING, ending, pair, without_endings
from retina_monai.datasets.sets import recognise
from retina_monai.errors import InputError, listing
from retina_monai.io.files import find_images, names_below, without_suffix
from retina_monai.store import without_outputs

DRIVE_PHOTOGRAPH = re.compile(r"(?<=\d)_(training|test)$")
LAYER_ENDING = ending(f"{ARTERIES}|{VEINS}|{DISC}")
_ENDINGS = (LABEL_ENDING, MASK_ENDING, ENDINGS["artery_vein"], LAYER_ENDING)

logger = logging.getLogger(__name__)


def eye_of(mask_id: str) -> str:
    """What `12_vessels`, `12_av` and `12_veins` share, and `12_disc_vessels` does not."""
    layer = LAYER_ENDING.search(mask_id)
    return without_endings(mask_id[: layer.start()] if layer else mask_id, _ENDINGS[:-1])[-1].casefold()


def layer_of(mask_id: str) -> str:
    return match[1].lower() if (match := LAYER_ENDING.search(mask_id)) else VESSELS


def mask_ids(folder: Path, files: list[Path]) -> dict[Path, str]:
    """Each mask's id. Of a labelled set, only the labels are masks, and a vessel label overrides a coloured one."""
    ids = _ids(folder, files, ("label", "label2"))
    eyes = set(map(eye_of, ids.values()))
    ids |= {path: name for path, name in _ids(folder, files, ("artery_vein",)).items() if eye_of(name) not in eyes}
    eyes = set(map(eye_of, ids.values()))
    discs = {path: name for path, name in _ids(folder, files, (DISC,)).items() if path not in ids}
    ids |= {path: f"{eye_of(name)}_{DISC}" for path, name in discs.items() if eye_of(name) in eyes}
    if len(ids) < len(files):
        logger.info("%s is a labelled set: its %d other files are not measured.", folder, len(files) - len(ids))
    return ids


class Photographs:
    """The photographs below a folder, for the masks with these ids."""

    def __init__(self, folder: Path, masks: Iterable[tuple[Path, str]]) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder of photographs")
        self.folder, ids = folder, dict(masks)
        # Where the two share a folder, `a.jpg` is the photograph of `a_mask.png` and no mask itself.
        names = {path: mask_id.rpartition("/")[2].casefold() for path, mask_id in ids.items()}
        partners = {shorter for name in names.values() for shorter in without_endings(name, _ENDINGS)[1:]}
        labels = {path for path, name in names.items() if name not in partners}
        files = without_outputs(find_images(folder.resolve()))
        found = {path: key for path, key in _ids(folder.resolve(), files, ("image",)).items() if path not in labels}
        if not found:
            raise InputError(f"no photographs were found in {folder}")
        self.paths = set(found)
        photographs = {
            path: [key, DRIVE_PHOTOGRAPH.sub("", key)]
            for path, key in found.items()
            if path.suffix != ".gz" or path.with_suffix("") not in found
        }
        stems = {path: without_endings(mask_id, _ENDINGS) for path, mask_id in ids.items() if path not in found}
        self._by_mask: dict[str, set[Path]] = defaultdict(set)
        for photograph, paths in pair(photographs, stems).items():
            is_named_in_full = any(name.casefold() == found[photograph].casefold() for name in stems[paths[0]])
            if is_named_in_full or len({path.parent for path in paths}) == 1:  # `a/1` and `b/1` are not both `1`
                for path in paths:
                    self._by_mask[ids[path]].add(photograph)

    def of(self, mask_id: str) -> Path:
        found = sorted(self._by_mask.get(mask_id, ()))
        if not found:
            raise InputError(f"{self.folder} has no photograph for '{without_endings(mask_id, _ENDINGS)[-1]}'")
        if len(found) > 1:
            raise InputError(f"more than one photograph could be this mask's: {listing(found, 3)}")
        return found[0]


def _ids(folder: Path, files: list[Path], wanted: tuple[str, ...]) -> dict[Path, str]:
    ids = dict(zip(files, map(without_suffix, names_below(folder, files)), strict=True))
    for role, names in (item for one in recognise(folder, files) for item in one.roles.items()):
        if role in wanted:
            ids |= names
        else:
            ids = {path: key for path, key in ids.items() if path not in names}
    return ids
