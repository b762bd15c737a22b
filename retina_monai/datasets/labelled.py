"""Labelled data, from any source that `train` and `evaluate` take."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from retina_monai.core.case import Case
from retina_monai.datasets.layouts import pair, recognise
from retina_monai.datasets.lists import TABLE_SUFFIXES, read_cohort, read_datalist
from retina_monai.datasets.served import FINAL, LABELS, is_served, saved_labels, served_cases, without_saved_labels
from retina_monai.errors import InputError, listing
from retina_monai.io.files import find_images

Sources = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None

logger = logging.getLogger(__name__)


def as_paths(sources: Sources) -> list[Path]:
    return [Path(source) for source in ([sources] if isinstance(sources, str | os.PathLike) else sources or [])]


def find_cases(source: Path) -> list[Case]:
    """Every photograph of a data set, with its labels where it has any. Of a served folder, the labelled ones."""
    if not source.exists():
        raise InputError(f"{source} does not exist")
    if source.suffix.lower() in TABLE_SUFFIXES and source.is_file():
        return read_cohort(source)
    if source.suffix.lower() == ".json" and source.is_file():
        return read_datalist(source)
    files = list(find_images(source)) if source.is_dir() else []
    if is_served(source):
        return _labelled_so_far(source, files)
    layouts = recognise(source, without_saved_labels(files))
    if len(layouts) > 1:
        raise InputError(f"{source} holds several sets ({listing([layout.name for layout, _ in layouts])}); name one")
    if not layouts:
        if (source / "dataset.json").is_file():
            return read_datalist(source / "dataset.json")
        raise InputError(f"{source} is not a folder with images/ and labels/, a public set, a table or a datalist")
    cases, strays = pair(source, *layouts[0])
    _warn_of(strays)
    return cases


def _labelled_so_far(folder: Path, files: list[Path]) -> list[Case]:
    """Final labels only: a model that learned from its own proposals, or was scored on them, would seem perfect."""
    cases, final = served_cases(folder, files), saved_labels(folder, files).get(FINAL, {})
    cases = [replace(case, labels={"vessels": final.pop(case.id)}) if case.id in final else case for case in cases]
    _warn_of(list(final.values()))
    if not (labelled := [case for case in cases if case.labels]):
        raise InputError(f"no photograph in {folder} has a label in {LABELS}/{FINAL} yet")
    logger.info("%d of the %d photographs in %s are labelled so far.", len(labelled), len(cases), folder)
    return labelled


def _warn_of(strays: list[Path]) -> None:
    if strays:
        logger.warning("These labels belong to no image and are not used: %s", listing(strays))


def training_cases(sources: Sources) -> list[Case]:
    """All but the test split of each source."""
    cases = []
    for source in as_paths(sources):
        if not (found := [case for case in find_cases(source) if case.split != "test"]):
            raise InputError(f"{source} has no images outside its test split, and that is never trained on")
        cases += found
    return _all_labelled(cases)


def scoring_cases(source: Path) -> list[Case]:
    """The test split of a source that has one, and otherwise all of it."""
    cases = find_cases(source)
    if not cases:
        raise InputError(f"{source} lists no images")
    return _all_labelled([case for case in cases if case.split == "test"] or cases)


def _all_labelled(cases: list[Case]) -> list[Case]:
    if faulty := [case for case in cases if case.fault]:
        raise InputError(f"{faulty[0].input}: {faulty[0].fault}")
    if unlabelled := [case.image for case in cases if not case.labels]:
        raise InputError(f"no label was found for {listing(unlabelled)}")
    return cases
