"""Labelled data, from any source that `train` and `evaluate` take."""

import logging
import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from retina_monai.core.case import Case
from retina_monai.core.threads import map_in_threads
from retina_monai.datasets.labels import VESSELS, by_content, kinds_of
from retina_monai.datasets.lists import LIST_SUFFIXES, listed_cases
from retina_monai.datasets.points import point_tables, with_points
from retina_monai.datasets.served import FINAL, LABELS, is_served, saved_labels, served_cases, without_saved_labels
from retina_monai.datasets.sets import recognise, warn_of_strays
from retina_monai.errors import InputError, listing
from retina_monai.io.files import find_images

Sources = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None

WORDS = {"vessels": "vessels", "artery_vein": "arteries and veins", "disc": "the disc", "fovea": "the fovea"}

logger = logging.getLogger(__name__)


def as_paths(sources: Sources) -> list[Path]:
    return [Path(source) for source in ([sources] if isinstance(sources, str | os.PathLike) else sources or [])]


def find_cases(source: Path) -> list[Case]:
    """Every photograph of a data set, with its labels where it has any. Of a served folder, the labelled ones."""
    if not source.exists():
        raise InputError(f"{source} does not exist")
    if source.suffix.lower() in LIST_SUFFIXES and source.is_file():
        return listed_cases(source)
    files = find_images(source) if source.is_dir() else []
    if is_served(source):
        return _labelled_so_far(source, files)
    sets = recognise(source, without_saved_labels(files), guess=True)
    if len(sets) > 1:
        raise InputError(f"{source} holds several sets ({listing([one.layout.name for one in sets])}); name one")
    if not sets or not (sets[0].labels() or point_tables(source)):
        if (source / "dataset.json").is_file():
            return listed_cases(source / "dataset.json")
        raise InputError(f"{source} is not a folder with images/ and labels/, a public set, a table or a datalist")
    cases, strays = sets[0].cases()
    warn_of_strays(strays)
    return with_points(cases, source)


def _labelled_so_far(folder: Path, files: list[Path]) -> list[Case]:
    """Final labels only: a model that learned from its own proposals, or was scored on them, would seem perfect."""
    cases, final = with_points(served_cases(folder, files), folder), saved_labels(folder, files).get(FINAL, {})
    warn_of_strays([final[name] for name in sorted(final.keys() - {case.id for case in cases})])

    def with_final(case: Case) -> Case:
        if case.id not in final:
            return case
        labels = by_content(replace(case, labels={"vessels": final[case.id]})).labels
        outdated = "vessels" if "artery_vein" in labels else None
        return replace(
            case, labels={kind: path for kind, path in {**case.labels, **labels}.items() if kind != outdated}
        )

    if not (labelled := [case for case in map_in_threads(with_final, cases, "Checking labels") if kinds_of(case)]):
        raise InputError(f"no photograph in {folder} has a label in {LABELS}/{FINAL} yet")
    logger.info("%d of the %d photographs in %s are labelled so far.", len(labelled), len(cases), folder)
    return labelled


def training_cases(sources: Sources, kinds: Collection[str] = VESSELS) -> list[Case]:
    """All but the test split of each source. See `scoring_cases` for `kinds`."""
    cases = []
    for source in as_paths(sources):
        found = find_cases(source)
        tested = {case.subject.casefold() for case in found if case.subject and case.split == "test"}
        found = [case for case in found if case.split != "test"]
        if related := [case.input for case in found if (case.subject or "").casefold() in tested]:
            logger.warning("Left out, as their subjects are in the test split too: %s", listing(related))
        if not (found := [case for case in found if (case.subject or "").casefold() not in tested]):
            raise InputError(f"{source} has no images outside its test split, and that is never trained on")
        cases += _with_labels(found, kinds, source)
    return cases


def scoring_cases(source: Path, kinds: Collection[str] = VESSELS) -> list[Case]:
    """The test split of a source that has one, and otherwise all of it.

    Args:
        kinds: Any of `vessels`, `artery_vein`, `disc`, `fovea` and `eye`. Each case has at least one of them.
    """
    if not (cases := find_cases(source)):
        raise InputError(f"{source} lists no images")
    return _with_labels([case for case in cases if case.split == "test"] or cases, kinds, source)


def _with_labels(cases: list[Case], kinds: Collection[str], source: Path) -> list[Case]:
    """An image with labels of other kinds alone is passed over. One with none is a mistake."""
    if faulty := [case for case in cases if case.fault]:
        raise InputError(f"{faulty[0].input}: {faulty[0].fault}")
    if unlabelled := [case.image for case in cases if not kinds_of(case) & {*WORDS, *kinds}]:
        raise InputError(f"no label was found for {listing(unlabelled)}")
    if "artery_vein" in kinds:
        cases = list(map_in_threads(by_content, cases, "Checking labels"))
    wanted = " or ".join(words for kind, words in WORDS.items() if kind in kinds)
    if not (kept := [case for case in cases if not kinds_of(case).isdisjoint(kinds)]):
        raise InputError(f"{source} has no label of {wanted} for {listing([case.input for case in cases], 3)}")
    if others := [case.input for case in cases if kinds_of(case).isdisjoint(kinds)]:
        logger.warning("Passed over, as they have no label of %s: %s", wanted, listing(others, 5))
    return kept
