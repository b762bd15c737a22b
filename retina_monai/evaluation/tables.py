"""The summary and the tables of single images, as plain data."""

from pathlib import Path
from typing import Any

import numpy as np

from retina_monai import __version__
from retina_monai.core.case import Case
from retina_monai.core.columns import Row
from retina_monai.evaluation.notes import write_notes
from retina_monai.evaluation.output import FORMAT, FORMAT_KEY, difference_name
from retina_monai.evaluation.pooling import Pool, compare
from retina_monai.evaluation.predictions import WAYS_SEEN
from retina_monai.evaluation.scoring import AGAINST, PREDICTIONS, SECOND_OBSERVER
from retina_monai.evaluation.selection import Selection
from retina_monai.measure import COLUMNS


def summarise(selection: Selection, pools: dict[str, Pool], folders: dict[str, Path], dataset: Path) -> dict[str, Any]:
    parts = {source: pool.summary() for source, pool in pools.items()}
    for source, folder in folders.items():
        runs = dict.fromkeys(one.run for one in selection.predictions[source] if one.run)
        parts[source] = {"predictions": str(folder), "runs": [run.facts for run in runs]} | parts[source]
    left_out = [{"input": one.case.input, "seen": one.seen, "seen_by": one.seen_by} for one in selection.left_out]
    counts = {way: sum(one.seen == way for one in selection.left_out) for way in WAYS_SEEN}
    summary = {
        FORMAT_KEY: FORMAT,
        "version": __version__,
        "dataset": str(dataset),
        "notes": write_notes(selection, pools, folders),
        "left_out": {"total": len(left_out), **counts, "images": left_out},
        "own_fov_masks": sum(bool(case.region) for case in selection.cases),
        **parts[PREDICTIONS],
        SECOND_OBSERVER: parts.get(SECOND_OBSERVER),
        AGAINST: parts.get(AGAINST),
        "paired_test": compare(pools[PREDICTIONS], pools[AGAINST]) if AGAINST in pools else None,
    }
    return _plain(summary)


def image_rows(cases: list[Case], pools: dict[str, Pool]) -> list[Row]:
    """One row an image. The predictions' figures inside the field of view have the plain names."""
    rows = [{"input": case.input, "id": case.id, "subject": case.subject} for case in cases]
    for source, pool in pools.items():
        for region, figures in pool.single_images().items():
            prefix = "".join(f"{part}_" for part in (source, region) if part not in (PREDICTIONS, "fov"))
            for number, place in enumerate(pool.places):
                rows[place] |= {prefix + name: _plain(values[number]) for name, values in figures.items()}
    return [row | {"difference": difference_name(place, cases[place])} for place, row in enumerate(rows)]


def measurement_rows(pools: dict[str, Pool]) -> list[Row]:
    """What the agreement was computed from, for plots of one's own."""
    labels = pools[PREDICTIONS]
    cells = [("label", case, pair[1]) for case, pair in zip(labels.cases, labels.measured, strict=True)]
    for source, pool in pools.items():
        cells += [(source, case, pair[0]) for case, pair in zip(pool.cases, pool.measured, strict=True)]
    return [
        {"input": case.input, "source": source} | {name: row[name] for name in (*COLUMNS, "message")}
        for source, case, row in cells
    ]


def _plain(value: Any) -> Any:
    """Python's own types, with None for what is not defined: JSON has no NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
