"""The commands `segment` and `summarise`, with their tables as rows."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from retina_monai.core.columns import Row
from retina_monai.report.cohort_table import is_text
from retina_monai.startup import import_monai
from retina_monai.store import ResultFolder
from retina_monai.store.table import OWN_COLUMNS, columns_of
from retina_monai.study import Design, Study
from retina_monai.workflows.launching import Place, inference_job
from retina_monai.workflows.summarise import summarise_folder

# Not 007, nor a number too long to be a quantity.
NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
NO_NUMBER = frozenset((None, "", "NA", "N/A", "#N/A", "NaN", "nan"))


def segment_cohort(
    inputs: Place | Iterable[Place],
    out: Place,
    *,
    bundle: Place | None = None,
    anatomy: bool = False,
    anatomy_bundle: Place | None = None,
    measure: bool = False,
    probability: bool = False,
    overlay: bool = False,
    format: str = "png",
    device: str | None = None,
    fov_diameter_px: float | None = None,
    um_per_px: float | None = None,
) -> list[Row]:
    """Run `retina-monai segment`, with the same options, and return the rows of its `results.csv`.

    >>> table = pandas.DataFrame(segment_cohort("cohort.csv", out="results", anatomy=True, measure=True))

    Args:
        inputs: A photograph, a folder or a cohort table, or a list of them.
        out: The result folder. The same call again does only what is missing.

    Returns:
        A dictionary for each image, with numbers as numbers and None for an empty cell. An image that can't be used
        has the `status` failed.

    Raises:
        InputError: The call is wrong; the message says why.
    """
    outputs = {"measure": measure, "probability": probability, "overlay": overlay, "format": format}
    settings = outputs | {"fov_diameter_px": fov_diameter_px, "um_per_px": um_per_px, "device": device}
    sources = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    root, overrides = inference_job(sources, out, bundle, anatomy_bundle or anatomy, **settings)
    import_monai()
    from retina_monai.bundle.workflow import run_config

    run_config(root, "inference", overrides)
    with ResultFolder.read(Path(out)) as folder:
        rows = folder.rows()
    return _typed(rows, columns_of(rows))


def summarise(
    folder: Place, out: Place | None = None, *, by: str | None = None, eyes: str = "mean", visit: object = None
) -> Study:
    """Run `retina-monai summarise`, with the same options. Without `out`, no study folder is written.

    >>> study = summarise("results", by="diagnosis")
    >>> pandas.DataFrame(study.participants)

    Raises:
        InputError: The folder can't be summarised; the message says why.
    """
    design = Design(by, eyes, None if visit is None else str(visit))
    study = summarise_folder(Path(folder), None if out is None else Path(out), design)
    return replace(study, participants=_typed(study.participants, list(study.participants[0])))


def _typed(rows: list[Row], columns: list[str]) -> list[Row]:
    """Every row has every column. One of the user's becomes numbers if it holds nothing else, and is no identifier."""
    rows = [{name: None if (cell := row.get(name)) == "" else cell for name in columns} for row in rows]
    for name in (name for name in columns if name not in OWN_COLUMNS and not is_text(name)):
        cells = {row[name] for row in rows} - NO_NUMBER
        if cells and all(isinstance(cell, str) and NUMBER.fullmatch(cell) for cell in cells):
            numbers = {cell: float(cell) if "." in cell else int(cell) for cell in cells}
            for row in rows:
                row[name] = numbers.get(row[name])
    return rows
