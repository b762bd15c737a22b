"""Giving every row an `input` and a stem of its own. The rows of other inputs keep theirs."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path

from retina_monai.store.matching import Sighting
from retina_monai.store.names import Stems, plain_stem
from retina_monai.store.record import Record
from retina_monai.store.table import as_key


def name_inputs(listed: list[Record], sightings: list[Sighting], others: list[Record]) -> None:
    """One of the others that has no stem is to be named anew."""
    rows = [record for record in others if not record.is_retired]
    taken = {as_key(record.input) for record in rows if record.stem}

    def claim(*names: str) -> str:
        name = next(name for name in _numbered(*names) if as_key(name) not in taken)
        taken.add(as_key(name))
        return name

    for record in rows:
        record.input = record.input if record.stem else claim(record.input)
    for place, seen in enumerate(sightings):
        case = seen.case
        if (key := as_key(name := case.input)) in taken:
            name = claim(name, *[case.image.as_posix(), seen.location] * (case.cells is None))
        taken.add(key)
        if name != listed[place].input:
            listed[place] = replace(listed[place], input=name)


def name_files(records: list[Record], old: Mapping[int, Record], root: Path) -> None:
    """For those that have no stem. Masks that a person renamed along with their photograph are taken as they lie."""
    if not (homeless := [record for record in records if not record.stem]):
        return
    staying = {record.id: record.stem for record in records if record.stem}
    leaving = (record for record in old.values() if staying.get(record.id) != record.stem)
    vacated = [one.stem + ending for one in leaving for ending in one.files]
    vacated += [
        plain_stem(one.place) + ending for one in homeless for ending, file in one.files.items() if not file.stamp
    ]
    stems = Stems(root, staying.values(), vacated)
    for record in homeless:
        record.stem = stems.claim(record.place)


def _numbered(*names: str) -> Iterator[str]:
    yield from names
    yield from (f"{names[0]} ({number})" for number in count(2))
