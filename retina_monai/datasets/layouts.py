"""How data sets lie on disk, and pairing their files by id."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from retina_monai.core.case import Case
from retina_monai.errors import InputError
from retina_monai.io.files import split_suffix

SPLIT_NAMES = {"train": "train", "training": "train", "val": "validation", "validation": "validation", "test": "test"}
LABEL_ENDING = re.compile(r"[ _.-](labels?|masks?|gt|seg|segmentation|vessels?|manual1?|1stho|ah|bdp)$", re.IGNORECASE)
MASK_ENDING = re.compile(r"[ _.-](pred.*|segmented|bin|binary|out|output|result|2ndho|manual2|vk|bss)$", re.IGNORECASE)
# The last ten of STARE's twenty and of IOSTAR's thirty, in order of name.
STARE_FIRST_TEST, IOSTAR_FIRST_TEST = 162, 34


@dataclass(frozen=True)
class Layout:
    """`patterns` gives, for each role, the paths that play it: below the set's folder, and without their suffix."""

    name: str
    patterns: dict[str, str]
    split: Callable[[str], str | None] = lambda _: None
    subject: Callable[[str], str | None] = lambda _: None

    def roles(self, stems: Iterable[tuple[str, Path]]) -> list[tuple[str, re.Match[str], Path]]:
        patterns = {role: re.compile(pattern, re.IGNORECASE) for role, pattern in self.patterns.items()}
        return [
            (role, match, path)
            for stem, path in stems
            for role, pattern in patterns.items()
            if (match := pattern.fullmatch(stem))
        ]


def _test_from(first: int) -> Callable[[str], str]:
    return lambda name: "test" if int(re.findall(r"\d+", name)[0]) >= first else "train"


_PART = f"(?:(?P<part>{'|'.join(SPLIT_NAMES)})/)?"
_ANY = "(?:.*/)?"
OWN_FOLDER = Layout("images and labels", {"image": _PART + "images/(?P<id>.+)", "label": _PART + "labels/(?P<id>.+)"})
PUBLIC_SETS = (
    Layout(
        "CHASE_DB1",
        {
            "image": _ANY + r"(?P<id>Image_\d\d[LR])",
            "label": _ANY + r"(?P<id>Image_\d\d[LR])_1stHO",
            "label2": _ANY + r"(?P<id>Image_\d\d[LR])_2ndHO",
        },
        split=_test_from(11),
        subject=lambda name: name[:-1],
    ),
    Layout(
        "HRF",
        {
            "image": _ANY + r"images/(?P<id>\d\d_(?:h|dr|g))",
            "label": _ANY + r"manual1/(?P<id>\d\d_(?:h|dr|g))",
            "region": _ANY + r"mask/(?P<id>\d\d_(?:h|dr|g))_mask",
        },
        split=_test_from(6),
        subject=lambda name: name,
    ),
    Layout(
        "STARE",
        {
            "image": _ANY + r"(?P<id>im\d{4})",
            "label": _ANY + r"(?P<id>im\d{4})\.ah",
            "label2": _ANY + r"(?P<id>im\d{4})\.vk",
        },
        split=_test_from(STARE_FIRST_TEST),
        subject=lambda name: name,
    ),
    Layout(
        "IOSTAR",
        {
            "image": _ANY + r"image/(?P<id>STAR \d\d_\w{3})",
            "label": _ANY + r"GT/(?P<id>STAR \d\d_\w{3})_GT",
            "region": _ANY + r"mask_OD/(?P<id>STAR \d\d_\w{3})_ODMask",
            "unused_mask": _ANY + r"mask/(?P<id>STAR \d\d_\w{3})_Mask",
            "disc": _ANY + r"disc/(?P<id>STAR \d\d_\w{3})",
        },
        split=_test_from(IOSTAR_FIRST_TEST),
        subject=lambda name: name[:7],
    ),
    Layout(
        "FIVES",
        {
            "image": "(?:.*?/)??" + _PART + r"Original/(?P<id>\d+_[ADGN])",
            "label": "(?:.*?/)??" + _PART + r"Ground truth/(?P<id>\d+_[ADGN])",
        },
    ),
    Layout(
        "ARIA",
        {
            "image": _ANY + "aria_[acd]_markups/(?P<id>[^/]+)",
            "label": _ANY + "aria_[acd]_markup_vessel/(?P<id>[^/]+)_BDP",
            "label2": _ANY + "aria_[acd]_markup_vessel/(?P<id>[^/]+)_BSS",
        },
    ),
    Layout(
        "DRIVE",
        {
            "image": _ANY + r"images/(?P<id>\d\d)_(?:training|test)",
            "label": _ANY + r"1st_manual/(?P<id>\d\d)_manual1",
            "label2": _ANY + r"2nd_manual/(?P<id>\d\d)_manual2",
            "region": _ANY + r"mask/(?P<id>\d\d)_(?:training|test)_mask",
        },
        split=lambda name: "test" if int(name) <= 20 else "train",
        subject=lambda name: name,
    ),
)
# Its names are no pattern of their own, so it is tried last.
RC_SLO = Layout("RC-SLO", {"image": _ANY + "(?P<id>[^/]+)(?<!_GT)", "label": _ANY + "(?P<id>[^/]+)_GT"})


def recognise(folder: Path, files: list[Path]) -> list[tuple[Layout, list[tuple[str, re.Match[str], Path]]]]:
    """The layouts for which a folder has both images and labels, each with its files' roles."""
    stems = [(split_suffix(path.relative_to(folder))[0], path) for path in files]
    for layouts in ([OWN_FOLDER], PUBLIC_SETS, [RC_SLO]):
        found = [(layout, layout.roles(stems)) for layout in layouts]
        if found := [(layout, roles) for layout, roles in found if {"image", "label"} <= {role[0] for role in roles}]:
            return found
    return []


def pair(folder: Path, layout: Layout, roles: list[tuple[str, re.Match[str], Path]]) -> tuple[list[Case], list[Path]]:
    """The cases, and the labels that belong to no image."""
    names: dict[tuple[str, str], str] = {}
    files: dict[tuple[str, str], dict[str, Path]] = {}
    strays = []
    for role, match, path in sorted(roles, key=lambda found: found[0] != "image"):
        part, name = (match.groupdict().get("part") or "").lower(), match["id"]
        key = (part, name.casefold())
        if role == "image":
            names.setdefault(key, name)
        elif key not in names and (key := (part, LABEL_ENDING.sub("", name).casefold())) not in names:
            strays.append(path)
            continue
        # Users often keep STARE's gzipped files beside the unpacked ones.
        if (first := files.setdefault(key, {}).setdefault(role, path)) not in (path, path.with_suffix("")):
            raise InputError(f"{first} and {path} are both the {role} of '{names[key]}'; keep one")
    return [_new_case(folder, layout, key[0], name, files[key]) for key, name in names.items()], strays


def _new_case(folder: Path, layout: Layout, part: str, name: str, files: dict[str, Path]) -> Case:
    return Case(
        image=files["image"],
        input=files["image"].relative_to(folder).as_posix(),
        id=name,
        split=SPLIT_NAMES.get(part) or layout.split(name),
        subject=layout.subject(name),
        labels={"vessels": files["label"]} if "label" in files else {},
        second_label=files.get("label2"),
        region=files.get("region"),
    )
