"""How data sets lie on disk."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from retina_monai.datasets.pairing import SPLIT_NAMES, ending

Roles = dict[str, dict[Path, str]]  # for each role, its files and their ids, led by `train/` or the like

LABEL_ROLES = {"label": "vessels", "artery_vein": "artery_vein", "disc": "disc"}  # and the kind of label that each is
ARTERY_VEIN_WORDS, DISC_WORDS = "av|artery[ _-]?veins?|arteries[ _-]?veins", "(?:optic[ _-]?)?dis[ck]s?"
ENDINGS = {"artery_vein": ending(f"{ARTERY_VEIN_WORDS}|avmanual"), "disc": ending(DISC_WORDS)}
# The last ten of STARE's twenty and of IOSTAR's thirty, in order of name.
STARE_FIRST_TEST, IOSTAR_FIRST_TEST = 162, 34


@dataclass(frozen=True)
class Layout:
    """`patterns` gives, for each role, the paths that play it: below the set's folder, and without their suffix.

    A file plays the first role that fits. Some label's path holds one of the `clues`, which are quicker to look for.
    """

    name: str
    clues: tuple[str, ...]
    patterns: dict[str, str]
    split: Callable[[str], str | None] = lambda _: None
    subject: Callable[[str], str | None] = lambda _: None

    def may_be_in(self, paths: str) -> bool:
        return any(clue in paths for clue in self.clues)

    def roles(self, stems: Mapping[Path, str]) -> Roles:
        patterns = {role: re.compile(pattern, re.IGNORECASE) for role, pattern in self.patterns.items()}
        roles: Roles = {}
        for path, stem in stems.items():
            for role, pattern in patterns.items():
                if match := pattern.fullmatch(stem):
                    part = match.groupdict().get("part")
                    roles.setdefault(role, {})[path] = f"{part}/{match['id']}" if part else match["id"]
                    break
        return _by_endings(roles)


def _by_endings(roles: Roles) -> Roles:
    """`labels/12_disc` is the disc of `images/12`, but the vessels of `images/12_disc`."""
    images = {name.casefold() for name in roles.get("image", {}).values()}
    for path, name in [item for item in roles.get("label", {}).items() if item[1].casefold() not in images]:
        for role in (role for role, pattern in ENDINGS.items() if pattern.search(name)):
            roles.setdefault(role, {})[path] = roles["label"].pop(path)
    return roles


def _test_from(first: int) -> Callable[[str], str]:
    return lambda name: "test" if int(re.findall(r"\d+", name)[0]) >= first else "train"


_PART = f"(?:(?P<part>{'|'.join(SPLIT_NAMES)})/)?"
_ANY = "(?:.*/)?"
OWN_FOLDER = Layout(
    "images and labels",
    ("labels/", "av/", "vein/", "veins/", "disc/", "discs/", "disk/", "disks/"),
    {
        "image": _PART + "images/(?P<id>.+)",
        "artery_vein": _PART + f"(?:{ARTERY_VEIN_WORDS})/(?P<id>.+)",
        "disc": _PART + f"(?:{DISC_WORDS})/(?P<id>.+)",
        "label": _PART + "labels/(?P<id>.+)",
    },
)
PUBLIC_SETS = (
    Layout(
        "CHASE_DB1",
        ("_1stho",),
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
        ("manual1/",),
        {
            "image": _ANY + r"images/(?P<id>\d\d_(?:h|dr|g))",
            "label": _ANY + r"manual1/(?P<id>\d\d_(?:h|dr|g))",
            "region": _ANY + r"mask/(?P<id>\d\d_(?:h|dr|g))_mask",
            "artery_vein": _ANY + r"av/(?P<id>\d\d_(?:h|dr|g))(?:_AVmanual)?",
        },
        split=_test_from(6),
        subject=lambda name: name,
    ),
    Layout(
        "STARE",
        (".ah.",),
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
        ("gt/star ",),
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
        ("ground truth/",),
        {
            "image": "(?:.*?/)??" + _PART + r"Original/(?P<id>\d+_[ADGN])",
            "label": "(?:.*?/)??" + _PART + r"Ground truth/(?P<id>\d+_[ADGN])",
        },
    ),
    Layout(
        "ARIA",
        ("_markup_vessel/",),
        {
            "image": _ANY + "aria_[acd]_markups/(?P<id>[^/]+)",
            "label": _ANY + "aria_[acd]_markup_vessel/(?P<id>[^/]+)_BDP",
            "label2": _ANY + "aria_[acd]_markup_vessel/(?P<id>[^/]+)_BSS",
        },
    ),
    Layout(
        "DRIVE",
        ("1st_manual/",),
        {
            "image": _ANY + r"images/(?P<id>\d\d)_(?:training|test)",
            "label": _ANY + r"1st_manual/(?P<id>\d\d)_manual1",
            "label2": _ANY + r"2nd_manual/(?P<id>\d\d)_manual2",
            "region": _ANY + r"mask/(?P<id>\d\d)_(?:training|test)_mask",
            "artery_vein": _ANY + r"av/(?P<id>\d\d)_(?:training|test)",
        },
        split=lambda name: "test" if int(name) <= 20 else "train",
        subject=lambda name: name,
    ),
)
# Its names are no pattern of their own, so it is tried last.
RC_SLO = Layout("RC-SLO", ("_gt",), {"image": _ANY + "(?P<id>[^/]+)(?<!_GT)", "label": _ANY + "(?P<id>[^/]+)_GT"})
