"""A folder in one of the layouts, as cases."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from retina_monai.core.case import Case
from retina_monai.datasets.layouts import ENDINGS, LABEL_ROLES, OWN_FOLDER, PUBLIC_SETS, RC_SLO, Layout, Roles
from retina_monai.datasets.pairing import LABEL_ENDING, SPLIT_NAMES, pair, without_endings
from retina_monai.errors import InputError, listing
from retina_monai.io.files import names_below, without_suffix

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class LabelledSet:
    folder: Path
    layout: Layout
    roles: Roles

    def labels(self) -> set[Path]:
        """Every file that is not a photograph."""
        return {path for role, names in self.roles.items() if role != "image" for path in names}

    def cases(self) -> tuple[list[Case], list[Path]]:
        """The cases, and the labels that belong to no image."""
        by_name: dict[str, list[Path]] = {}
        for path, name in self.roles["image"].items():
            by_name.setdefault(name.casefold(), []).append(path)
        images = {_only(paths, "image", name): [name] for name, paths in by_name.items()}
        files: dict[Path, dict[str, Path]] = {image: {} for image in images}
        strays = self.labels()
        for role in self.roles.keys() - {"image"}:
            endings = (LABEL_ENDING, ENDINGS[role]) if role in ENDINGS else (LABEL_ENDING,)
            paired = pair(images, {path: without_endings(name, endings) for path, name in self.roles[role].items()})
            owners: dict[Path, Path] = {}
            for image, paths in paired.items():
                files[image][role] = label = _only(paths, role, self.roles["image"][image])
                if owners.setdefault(label, image) != image:
                    raise InputError(f"{label} could be the {role} of {owners[label]} or of {image}")
                strays.difference_update(paths)
        return [self._case(image, found) for image, found in files.items()], sorted(strays)

    def _case(self, image: Path, files: dict[str, Path]) -> Case:
        name, relative = self.roles["image"][image], image.relative_to(self.folder).as_posix()
        part, _, below = name.partition("/")
        is_in_part = bool(below) and part.lower() in SPLIT_NAMES and not relative.lower().startswith("images/")
        name = below if is_in_part else name
        return Case(
            image=image,
            input=relative,
            id=name,
            split=SPLIT_NAMES[part.lower()] if is_in_part else self.layout.split(name),
            subject=self.layout.subject(name),
            labels={kind: files[role] for role, kind in LABEL_ROLES.items() if role in files},
            second_label=files.get("label2"),
            region=files.get("region"),
        )


def recognise(folder: Path, files: list[Path], *, guess: bool = False) -> list[LabelledSet]:
    """The sets for which a folder has both images and labels.

    Args:
        guess: Whether the folder is known to be a labelled set, so that less is enough to tell its layout.
    """
    names = names_below(folder, files)
    text = "\n".join(names).lower()
    tiers: list[tuple[Collection[Layout], Collection[str]]] = [
        ([OWN_FOLDER], ["label"]),
        (PUBLIC_SETS, ["label"]),
        ([OWN_FOLDER], LABEL_ROLES),  # after HRF, which may have `images/` and `av/` too
        *([([RC_SLO], ["label"]), ([OWN_FOLDER], ["image"])] if guess else []),  # the last may have points alone
    ]
    candidates = [layout for layout in (OWN_FOLDER, *PUBLIC_SETS, *[RC_SLO] * guess) if layout.may_be_in(text)]
    stems = dict(zip(files, map(without_suffix, names), strict=True)) if candidates or guess else {}
    roles = {layout.name: layout.roles(stems) for layout in (*candidates, *[OWN_FOLDER] * guess)}
    for layouts, needed in tiers:
        found = [LabelledSet(folder, layout, roles.get(layout.name, {})) for layout in layouts]
        if found := [one for one in found if "image" in one.roles and not one.roles.keys().isdisjoint(needed)]:
            return found
    return []


def warn_of_strays(strays: Collection[object]) -> None:
    if strays:
        logger.warning("These labels belong to no image and are not used: %s", listing(list(strays)))


def _only(paths: list[Path], role: str, name: str) -> Path:
    """Users often keep STARE's gzipped files beside the unpacked ones."""
    first, *others = [path for path in paths if path.with_suffix("") not in paths or not path.suffix]
    if others:
        raise InputError(f"{first} and {others[0]} are both the {role} of '{name}'; keep one")
    return first
