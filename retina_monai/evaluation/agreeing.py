"""How well the measurements of masks agree with those of the labels."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from retina_monai.core.case import Case
from retina_monai.core.columns import Row
from retina_monai.measure import EYE_COLUMNS, agreement


class Measured(NamedTuple):
    case: Case
    on_mask: Row
    on_label: Row


def values_of(images: Sequence[Measured]) -> dict[str, np.ndarray]:
    """For each measurement that any label has, (images, 2): its value on the mask and on the label, or NaN."""
    pairs = {
        name: np.array([(one.on_mask.get(name), one.on_label.get(name)) for one in images], float).reshape(-1, 2)
        for name, column in EYE_COLUMNS.items()
        if column.unit and not name.endswith("_visible")  # those are of the photograph, and one is a word
    }
    return {name: values for name, values in pairs.items() if np.isfinite(values[:, 1]).any()}


def agreements(images: Sequence[Measured]) -> dict[str, Any]:
    found = {}
    for name, values in values_of(images).items():
        labels = values[np.isfinite(values).all(axis=1), 1]
        found[name] = asdict(agreement(*values.T)) | {"label_mean": labels.mean() if len(labels) else None}
    return found
