"""The photographs to segment."""

import logging
from pathlib import Path

from retina_monai.core.case import Case
from retina_monai.core.memory import collecting_paused
from retina_monai.datasets.labelled import Sources, as_paths
from retina_monai.datasets.lists import LIST_SUFFIXES, read_entries
from retina_monai.datasets.places import places
from retina_monai.datasets.served import without_saved_labels
from retina_monai.datasets.sets import recognise
from retina_monai.errors import InputError, listing
from retina_monai.io.files import find_images, names_below
from retina_monai.store import without_outputs

logger = logging.getLogger(__name__)


@collecting_paused()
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
            files = _photographs_in(source)
            found = list(zip(files, names_below(source, files), strict=True))
        elif source.suffix.lower() in LIST_SUFFIXES:
            cases += _listed_in(source)
            continue
        else:
            found = [(source, source.name)] if source in loose else []
        for path, place in found:
            name = path.as_posix() if len(paths) > 1 else place  # names below two folders may be the same
            cases.append(Case(image=path, input=name, place=place, source=source))
    if paths and not cases:
        raise InputError(f"no images were found in {listing(paths)}")
    return cases


def _photographs_in(folder: Path) -> list[Path]:
    files = without_saved_labels(without_outputs(find_images(folder)))
    if labels := {path for one in recognise(folder, files) for path in one.labels()}:
        logger.info("%s is a labelled set: its %d label files are not segmented.", folder, len(labels))
        return [path for path in files if path not in labels]
    return files


def _listed_in(source: Path) -> list[Case]:
    entries, folder = read_entries(source), source.parent
    found = places([entry.path for entry in entries], folder)
    return [entry.photograph(folder, place) for entry, place in zip(entries, found, strict=True)]
