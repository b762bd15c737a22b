"""The photographs to segment."""

import logging
import os
from dataclasses import replace
from pathlib import Path

from retina_monai.core.case import Case
from retina_monai.datasets.labelled import Sources, as_paths
from retina_monai.datasets.layouts import RC_SLO, recognise
from retina_monai.datasets.lists import TABLE_SUFFIXES, read_cohort, read_datalist
from retina_monai.datasets.served import without_saved_labels
from retina_monai.errors import InputError, listing
from retina_monai.io.files import find_images
from retina_monai.results.names import without_outputs

logger = logging.getLogger(__name__)


def find_photographs(sources: Sources) -> list[Case]:
    """Cases from files, folders and cohort tables, each with the `place` that its results take in the output.

    A photograph comes once for each source that has it, and as often as a table lists it.
    """
    paths = list(dict.fromkeys(as_paths(sources)))
    cases: list[Case] = []
    loose = set(without_outputs(paths))  # a shell's `*` takes in an earlier run's masks too
    for source in paths:
        if not source.exists():
            raise InputError(f"{source} does not exist")
        if source.is_dir():
            places = {path: path.relative_to(source).as_posix() for path in _photographs_in(source)}
        elif source.suffix.lower() in (*TABLE_SUFFIXES, ".json"):
            listed = read_datalist(source) if source.suffix.lower() == ".json" else read_cohort(source)
            cases += _placed(listed, source)
            continue
        else:
            places = {source: source.name} if source in loose else {}
        for path, place in places.items():
            name = path.as_posix() if len(paths) > 1 else place  # names below two folders may be the same
            cases.append(Case(image=path, input=name, place=place, source=source))
    if not cases:
        raise InputError(f"no images were found in {listing(paths)}" if paths else "no input was given")
    return cases


def _photographs_in(folder: Path) -> list[Path]:
    files = without_saved_labels(without_outputs(list(find_images(folder))))
    layouts = [roles for layout, roles in recognise(folder, files) if layout is not RC_SLO]
    if labels := {path for roles in layouts for role, _, path in roles if role != "image"}:
        logger.info("%s is a labelled set: its %d label files are not segmented.", folder, len(labels))
    return [path for path in files if path not in labels]


def _placed(cases: list[Case], table: Path) -> list[Case]:
    """Results mirror the paths below the table's folder or, for images elsewhere, below what those share."""
    folder = Path(os.path.abspath(table.parent))  # resolving would follow links
    paths = [Path(os.path.abspath(case.image)) for case in cases]
    elsewhere = [path.parent for path in paths if folder not in path.parents]
    shared = os.path.commonpath(elsewhere) if elsewhere else folder
    places = [path.relative_to(folder if folder in path.parents else shared) for path in paths]
    return [
        replace(case, source=table, place="" if case.fault else place.as_posix())
        for case, place in zip(cases, places, strict=True)
    ]
