"""How likely a photograph's measurements are to be right, and if not, why. `scripts/gradable` fits the weights."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from retina_monai.imaging.signs import Signs


class Cause(NamedTuple):
    flag: str
    words: str


CAUSES = {
    "blurred": Cause("poor_quality", "the photograph is blurred"),
    "hazy": Cause("poor_quality", "the photograph is hazy, as through a cataract"),
    "dark": Cause("poor_quality", "the photograph is too dark"),
    "overexposed": Cause("poor_quality", "the photograph is overexposed"),
    "noisy": Cause("poor_quality", "the photograph is noisy, or was enhanced too much"),
    "compressed": Cause("poor_quality", "the photograph was compressed too much"),
    "low resolution": Cause("poor_quality", "the field has too few pixels"),
    "hidden": Cause("poor_quality", "part of the retina is hidden, as by a shadow, glare or eyelashes"),
    "one channel": Cause("poor_quality", "it looks like the red or blue channel alone, in which vessels are faint"),
    "wide field": Cause("unsupported", "it looks like a wide-field photograph, whose vessels are too small"),
    "angiogram": Cause("unsupported", "its vessels are bright, as an angiogram's are"),
    "false colour": Cause("unsupported", "its colours are false, as those of a negative or an array in BGR order are"),
    "not a retina": Cause("no_retina", "it is not a retina, or shows next to none"),
}
WEIGHTS = Path(__file__).with_suffix(".npz")
MOST_DEVIATIONS = 4  # a sign further than this from the usual says no more

Weights = Mapping[str, Any]


class Judgement(NamedTuple):
    gradable: float
    cause: str  # the likeliest of `CAUSES`, should it not be gradable


def judge(signs: Signs, weights: Weights | None = None) -> Judgement:
    weights = weights or _shipped()
    cells, whole = standardised(signs, weights)
    found = logits(cells[None], whole[None], weights)[:, 0]
    odds = np.exp(found - found.max(axis=1, keepdims=True))
    chances = (odds / odds.sum(axis=1, keepdims=True)).mean(axis=0)
    return Judgement(float(chances[0]), list(CAUSES)[chances[1:].argmax()])


def standardised(signs: Signs, weights: Weights) -> Signs:
    cells = (signs.cells - weights["cell_mean"]) / weights["cell_deviation"]
    whole = (signs.whole - weights["whole_mean"]) / weights["whole_deviation"]
    return Signs(cells.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS), whole.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS))


def logits(cells: Any, whole: Any, weights: Weights) -> Any:
    """A few small networks, each of which looks at every cell, averages what it sees, and decides.

    It takes arrays or tensors, of (photographs, cells, signs) and (photographs, signs).

    Returns:
        (networks, photographs, verdicts), where the first verdict is gradable and the others are `CAUSES`.
    """

    def layer(name: str, inputs: Any) -> Any:
        return inputs @ weights[name] + weights[f"{name}_bias"]

    networks, (photographs, count, signs) = len(weights["cell"]), cells.shape
    own = (cells.reshape(-1, signs) @ weights["cell"]).reshape(networks, photographs, count, -1)
    seen = (own + layer("context", whole)[:, :, None]).clip(min=0).reshape(networks, photographs * count, -1)
    seen = layer("look", seen).clip(min=0).reshape(networks, photographs, count, -1).mean(2)
    return layer("verdict", ((seen + 0.01) ** 0.5 @ weights["seen"] + layer("whole", whole)).clip(min=0))


@cache
def _shipped() -> Weights:
    with np.load(WEIGHTS) as file:
        return dict(file)
