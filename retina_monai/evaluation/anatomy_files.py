"""Predictions of arteries, veins, the disc, the fovea and the side, among those of a folder."""

import re
from dataclasses import replace
from pathlib import Path

from retina_monai.core.prediction import ARTERIES, DISC, VEINS
from retina_monai.datasets.masks import LAYER_ENDING
from retina_monai.datasets.pairing import pair
from retina_monai.errors import InputError
from retina_monai.evaluation.predictions import PredictionFiles
from retina_monai.io.files import without_suffix
from retina_monai.io.tables import read_table
from retina_monai.store.names import TABLE_FILE

COLUMNS = ("disc_x_px", "disc_y_px", "fovea_x_px", "fovea_y_px", "eye_found")
# The kind of label that each layer or column is scored against.
KINDS = {ARTERIES: "artery_vein", VEINS: "artery_vein", DISC: "disc"}
KINDS |= {"disc_x_px": "disc", "fovea_x_px": "fovea", "eye_found": "eye"}


def find_anatomy(folder: Path, predictions: list[PredictionFiles]) -> list[PredictionFiles]:
    """One for each photograph, with its `layers`, its `row` and the run of the anatomy weights."""
    found = [one for one in predictions if one.row and (one.layers or one.row.get("status") == "failed")]
    found += _with_rows(folder / TABLE_FILE, _from_elsewhere(predictions), is_ours=any(one.row for one in predictions))
    return list(map(_as_anatomy, found)) if offered(found) else []


def _as_anatomy(one: PredictionFiles) -> PredictionFiles:
    """Even the model's own arteries and veins are cut from corrected vessels, so every correction counts."""
    path, row = (
        next(iter(one.layers.values()), one.path),
        one.row | ({"edited": one.corrected} if one.corrected else {}),
    )
    return replace(one, path=path, probability=None, row=row, run=one.run and one.run.anatomy)


def offered(predictions: list[PredictionFiles]) -> set[str]:
    """The layers and columns that a source gives. Where one is missing for an image, nothing was found there."""
    names = {name for one in predictions for name in (*one.layers, *one.row) if name in KINDS}
    return names | set(KINDS) if any(one.pixel_hash and one.layers for one in predictions) else names


def _from_elsewhere(predictions: list[PredictionFiles]) -> dict[str, PredictionFiles]:
    found: dict[str, PredictionFiles] = {}
    for one in predictions:
        if not one.row and (match := LAYER_ENDING.search(one.stem)):
            stem, layer = one.stem[: match.start()], match[1].lower()
            layers = found.setdefault(stem.casefold(), replace(one, stem=stem, layers={})).layers
            if layers.setdefault(layer, one.path) != one.path:
                raise InputError(f"{layers[layer]} and {one.path} are both the {layer} of '{stem}'; keep one")
    return found


def _with_rows(table: Path, masks: dict[str, PredictionFiles], is_ours: bool) -> list[PredictionFiles]:
    """Another tool gives its points in a table with our columns. A row may stand without masks."""
    if is_ours or not table.is_file() or not re.search("|".join(COLUMNS).encode(), table.read_bytes(), re.IGNORECASE):
        return list(masks.values())
    names = ("input", *COLUMNS, "edited")
    rows = [{name: row[name] for name in names if name in row} for row in read_table(table, names).values()]
    stems = {n: [without_suffix(row["input"])] for n, row in enumerate(rows)}
    paired = pair({key: [key] for key in masks}, stems)
    found = [one for key, one in masks.items() if key not in paired]
    found += [replace(masks[key], row=rows[n]) for key, numbers in paired.items() for n in numbers]
    alone = stems.keys() - {n for numbers in paired.values() for n in numbers}
    return found + [PredictionFiles(stems[n][0], table, row=rows[n]) for n in sorted(alone)]
