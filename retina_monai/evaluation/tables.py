"""The summary and the tables of single images, as plain data."""

from pathlib import Path
from typing import Any

import numpy as np

from retina_monai import __version__
from retina_monai.core.case import Case
from retina_monai.core.columns import Row
from retina_monai.evaluation.anatomy import AnatomyScores
from retina_monai.evaluation.groups import Groups
from retina_monai.evaluation.notes import write_notes
from retina_monai.evaluation.output import FORMAT, FORMAT_KEY, difference_name
from retina_monai.evaluation.pooling import Pool, compare
from retina_monai.evaluation.scoring import AGAINST, PREDICTIONS, REGIONS, SECOND_OBSERVER
from retina_monai.evaluation.selection import Selection
from retina_monai.measure import EYE_COLUMNS

NO_FIGURES = {"images": 0, "subjects": 0} | dict.fromkeys((*REGIONS, "intervals", "mean_over_images", "agreement"))


def summarise(
    selection: Selection, pools: dict[str, Pool], anatomy: AnatomyScores | None, folders: dict[str, Path], dataset: Path
) -> dict[str, Any]:
    """`selection` and `pools` are of the vessels, whose figures are null if there are none."""
    parts = {source: pool.summary() for source, pool in pools.items()}
    for source, folder in folders.items():
        facts = {"predictions": str(folder), "runs": selection.runs(source)}
        parts[source] = facts | parts.get(source, NO_FIGURES)
    summary = {
        FORMAT_KEY: FORMAT,
        "version": __version__,
        "dataset": str(dataset),
        "notes": write_notes(selection, pools, folders),
        "split": selection.split,
        "left_out": selection.account_of_left_out(),
        "own_fov_masks": sum(bool(case.region) for case in selection.cases),
        **parts[PREDICTIONS],
        SECOND_OBSERVER: parts.get(SECOND_OBSERVER),
        AGAINST: parts.get(AGAINST),
        "paired_test": compare(pools[PREDICTIONS], pools[AGAINST]) if AGAINST in pools else None,
        "anatomy": anatomy and anatomy.summary(folders),
    }
    return _plain(summary)


def image_rows(cases: list[Case], pools: dict[str, Pool], anatomy: AnatomyScores | None) -> list[Row]:
    """One row an image. The predictions' figures inside the field of view have the plain names."""
    rows = list(map(_names, cases))
    for source, pool in pools.items():
        for region, figures in pool.single_images().items():
            prefix = "".join(f"{part}_" for part in (source, region) if part not in (PREDICTIONS, "fov"))
            for number, place in enumerate(pool.places):
                rows[place] |= {prefix + name: values[number] for name, values in figures.items()}
    by_case = {
        id(case): row | {"difference": difference_name(n, case)}
        for n, (case, row) in enumerate(zip(cases, rows, strict=True))
    }
    for case, figures in anatomy.rows() if anatomy else ():
        by_case[id(case)] = by_case.get(id(case), _names(case)) | figures
    return _plain(list(by_case.values()))


def _names(case: Case) -> Row:
    return {"input": case.input, "id": case.id, "subject": case.subject}


def measurement_rows(pools: dict[str, Pool], anatomy: AnatomyScores | None, groups: Groups | None) -> list[Row]:
    """What the agreement was computed from, for plots of one's own."""
    rows: dict[tuple[int, str], Row] = {}
    for measured in ({source: pool.measured for source, pool in pools.items()}, anatomy.measured if anatomy else {}):
        cells = [("label", one.case, one.on_label) for one in measured.get(PREDICTIONS, [])]
        cells += [(source, one.case, one.on_mask) for source, images in measured.items() for one in images]
        for source, case, row in cells:
            names = {"input": case.input, "source": source} | ({"group": groups.of(case)} if groups else {})
            values = {name: cell for name, cell in row.items() if name in EYE_COLUMNS or name.endswith("message")}
            rows.setdefault((id(case), source), names).update(values)
    return list(rows.values())


def group_summary(groups: Groups, pools: dict[str, Pool], anatomy: AnatomyScores | None) -> dict[str, Any]:
    of_anatomy = anatomy.measured.get(PREDICTIONS, []) if anatomy else []
    return _plain(groups.summary([pools.get(PREDICTIONS, Pool()).measured, of_anatomy]))


def _plain(value: Any) -> Any:
    """Python's own types, with None for what is not defined: JSON has no NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
