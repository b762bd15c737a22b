"""Which photograph to label next."""

import json
import logging
import random
import time
from typing import Any

import cv2
import numpy as np

from retina_monai import __version__
from retina_monai.errors import InputError
from retina_monai.imaging.scores import FIRST_VESSEL_LEVEL
from retina_monai.io.files import write_json
from retina_monai.label.folder import ServedFolder
from retina_monai.label.models import Model, weights_id

RESERVED_SECONDS = 3600

logger = logging.getLogger(__name__)


def uncertainty(scores: np.ndarray, levels: np.ndarray) -> float:
    """One minus the Dice that the model expects of its own mask. Unlike entropy, it does not grow with the vessels."""
    counts = cv2.calcHist([scores], [0], None, [256], [0, 256]).ravel().astype(float)
    expected = counts * levels
    total = counts[FIRST_VESSEL_LEVEL:].sum() + expected.sum()
    return float(1 - 2 * expected[FIRST_VESSEL_LEVEL:].sum() / total) if total else 1.0


def least_sure(folder: ServedFolder, model: Model, max_seconds: float) -> dict[str, Any]:
    """Scores are kept, so a folder too large for `max_seconds` is worked through over several calls."""
    if not (stamps := {name: folder.stamp(name) for name in folder.unlabelled() if folder.photographs[name].exists()}):
        return {}
    scale = model.options.get("fov_diameter_px")
    file = folder.cache / f"uncertainty-{model.name}-{weights_id(model.served())}-{scale}-{__version__}.json"
    known: dict[str, float | None] = json.loads(file.read_bytes()) if file.exists() else {}
    waiting = [name for name, stamp in stamps.items() if stamp not in known]
    has_one = any(known.get(stamp) is not None for stamp in stamps.values())
    deadline = time.monotonic() + max_seconds
    for name in random.sample(waiting, len(waiting)):
        if has_one and time.monotonic() > deadline:
            break
        known[stamps[name]] = score = _score(folder, model, name)
        has_one |= score is not None
    if waiting:
        write_json(file, known)
    scores = {name: score for name, stamp in stamps.items() if (score := known.get(stamp)) is not None}
    if not scores:
        raise InputError(f"the {len(stamps)} unlabelled photographs are flagged or unreadable; use the strategy random")
    name = min(scores, key=lambda name: (_reserved_since(folder, name), -scores[name]))
    compared = sum(stamp in known for stamp in stamps.values())
    return {"id": name, "uncertainty": scores[name], "compared": compared, "unlabelled": len(stamps)}


def _score(folder: ServedFolder, model: Model, name: str) -> float | None:
    """None for a photograph that `segment` would flag or fail on: the model is unsure of those, but to no purpose."""
    try:
        result = model.segment(folder.photographs[name])
    except InputError as error:
        logger.warning("Not offered: %s", error)
        return None
    return None if result.quality.flags else uncertainty(result.scores, result.levels)


def any_one(folder: ServedFolder) -> dict[str, Any]:
    names = folder.unlabelled()
    for name in sorted(random.sample(names, len(names)), key=lambda name: _reserved_since(folder, name)):
        try:
            folder.view(name)
            return {"id": name}
        except InputError as error:
            logger.warning("Not offered: %s", error)
    return {}


def _reserved_since(folder: ServedFolder, name: str) -> float:
    """One that was just offered comes last, so that it can be skipped, and two annotators don't both get it."""
    offered = max((offer["ts"] for offer in folder.notes(name).get("strategy", {}).values()), default=0)
    return offered if time.time() - offered < RESERVED_SECONDS else 0
