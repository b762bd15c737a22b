"""Labelled data, from any source that `train` and `evaluate` take."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from retina_monai.datasets.layouts import Case, pair, recognise
from retina_monai.datasets.lists import TABLE_SUFFIXES, read_cohort, read_datalist
from retina_monai.errors import InputError, listing
from retina_monai.io.files import find_images

Sources = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None

logger = logging.getLogger(__name__)


def as_paths(sources: Sources) -> list[Path]:
    return [Path(source) for source in ([sources] if isinstance(sources, str | os.PathLike) else sources or [])]


def find_cases(source: Path) -> list[Case]:
    """Every photograph of a data set, with its labels where it has any."""
    if not source.exists():
        raise InputError(f"{source} does not exist")
    if source.suffix.lower() in TABLE_SUFFIXES and source.is_file():
        return read_cohort(source)
    if source.suffix.lower() == ".json" and source.is_file():
        return read_datalist(source)
    layouts = recognise(source, list(find_images(source))) if source.is_dir() else []
    if len(layouts) > 1:
        raise InputError(f"{source} holds several sets ({listing([layout.name for layout, _ in layouts])}); name one")
    if not layouts:
        if (source / "dataset.json").is_file():
            return read_datalist(source / "dataset.json")
        raise InputError(f"{source} is not a folder with images/ and labels/, a public set, a table or a datalist")
    cases, strays = pair(source, *layouts[0])
    if strays:
        logger.warning("These labels belong to no image and are not used: %s", listing(strays))
    return cases


def training_cases(sources: Sources) -> list[Case]:
    """All but the test split of each source."""
    cases = []
    for source in as_paths(sources):
        if not (found := [case for case in find_cases(source) if case.get("split") != "test"]):
            raise InputError(f"{source} has no images outside its test split, and that is never trained on")
        cases += found
    return _all_labelled(cases)


def scoring_cases(source: Path) -> list[Case]:
    """The test split of a source that has one, and otherwise all of it."""
    cases = find_cases(source)
    if not cases:
        raise InputError(f"{source} lists no images")
    return _all_labelled([case for case in cases if case.get("split") == "test"] or cases)


def _all_labelled(cases: list[Case]) -> list[Case]:
    if unlabelled := [case["image"] for case in cases if "label" not in case]:
        raise InputError(f"no label was found for {listing(unlabelled)}")
    return cases
