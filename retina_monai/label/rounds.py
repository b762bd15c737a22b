"""A round of training, by the bundle's own config, and whether its result is served."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from retina_monai.bundle.output import WEIGHTS
from retina_monai.bundle.record import TrainingRecord
from retina_monai.bundle.workflow import open_workflow
from retina_monai.core.case import Case
from retina_monai.core.numbers import positive_number, whole_number
from retina_monai.core.threads import map_in_threads
from retina_monai.datasets import ANATOMY, VESSELS, split_by_subject, subjects_of, training_cases
from retina_monai.datasets.identity import identified, with_copies
from retina_monai.datasets.labels import read_vessels
from retina_monai.datasets.lists import as_entry
from retina_monai.errors import InputError, listing, unburied
from retina_monai.io.files import write_json
from retina_monai.io.photograph import read_photograph
from retina_monai.label.models import ROUND_FILE, Model

DEFAULT_MINUTES = 10.0
# Numbers only: a config would run text that starts with `$`.
COUNTS = ("max_steps", "max_epochs", "batch_size", "patch_size")
SETTINGS = ("max_minutes", "learning_rate", "validation_fraction", *COUNTS)

logger = logging.getLogger(__name__)


def train_round(model: Model, folder: Path, given: dict[str, Any]) -> dict[str, Any]:
    model.folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(model.folder / ".lock", timeout=0), unburied():
            outcome = _train(model, folder, _settings(given))
    except Timeout:
        raise InputError(f"{model.name} is being trained already") from None
    logger.info("%s", outcome["message"])
    return outcome


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    """Slicer sends an empty cell as zero."""
    if unknown := sorted(given.keys() - SETTINGS):
        raise InputError(f"training has no setting {listing(unknown)}, only {listing(SETTINGS)}")
    settings = {
        key: (whole_number if key in COUNTS else positive_number)(key, value) for key, value in given.items() if value
    }
    return ({} if "max_steps" in settings else {"max_minutes": DEFAULT_MINUTES}) | settings


def _train(model: Model, folder: Path, settings: dict[str, Any]) -> dict[str, Any]:
    start, earlier = model.served(), model.rounds()
    number = 1 + max((int(path.name[-4:]) for path in model.folder.glob("round_" + "[0-9]" * 4)), default=0)
    root = model.folder / f"round_{number:04}"
    paths = {"dataset_dir": model.folder / "datalist.json", "output_dir": root}
    workflow = open_workflow(start, "train", settings | model.options | paths | {"from_scratch": False})

    # A round that was stopped or turned down counts too, though the served weights' record knows nothing of it.
    record = TrainingRecord.beside(start / WEIGHTS)
    cases = _labelled(folder, model.is_anatomy)
    learned = set(record.learned_from).union(*(facts["trained_on"] for facts in earlier.values()))
    chosen = set(record.chosen_on).union(*(facts["validated_on"] for facts in earlier.values()))
    learned, chosen = (with_copies(side, record.signatures, cases) for side in (learned, chosen))
    fraction = workflow.parser.get_parsed_content("validation_fraction")
    sides = split_by_subject(cases, fraction, learned, chosen)
    write_json(paths["dataset_dir"], {"training": _entries(sides[0]), "validation": _entries(sides[1])})

    data = workflow.parser.get_parsed_content("data")
    if any(item["case"].pixel_hash in learned for item in data.validation):
        raise InputError(
            f"{model.name} has been trained on the labelled photographs, so none can show that a new model is no "
            "worse; label a photograph of another person"
        )
    facts: dict[str, Any] = {
        "trained_on": [item["case"].pixel_hash for item in data.training],
        "validated_on": [item["case"].pixel_hash for item in data.validation],
        "outcome": {"served": False, "message": f"{root.name} is under way, or did not finish."},
    }
    write_json(root / ROUND_FILE, facts)
    workflow.run()
    facts["outcome"] = _outcome(root, len(data.training), len(data.validation))
    write_json(root / ROUND_FILE, facts)
    return facts["outcome"]


def _labelled(folder: Path, is_anatomy: bool) -> list[Case]:
    def usable(case: Case) -> Case | None:
        with unburied(case.image):
            pixels = read_photograph(case.image).pixels
        is_marked = is_anatomy or read_vessels(case.labels, np.ones(pixels.shape[:2], bool)).any()
        return identified(case, pixels) if is_marked else None

    cases = training_cases(folder, ANATOMY if is_anatomy else VESSELS)
    found = list(map_in_threads(usable, cases, "Checking"))
    if empty := [case.input for case, kept in zip(cases, found, strict=True) if not kept]:
        logger.warning("Left out, as their labels mark no vessel: %s", listing(empty))
    return list(filter(None, found))


def _entries(cases: list[Case]) -> list[dict[str, Any]]:
    return [as_entry(replace(case, subject=name)) for case, name in zip(cases, subjects_of(cases), strict=True)]


def _outcome(root: Path, trained: int, validated: int) -> dict[str, Any]:
    facts = TrainingRecord.beside(root / WEIGHTS).training
    before, after = facts["validation_dice_before"], facts["validation_dice"]
    served = bool(facts["kept_step"]) and before is not None and after >= before
    verdict = f"it rose to {after:.4f}, and {root} is now served" if served else "no step beat that, so nothing changes"
    message = f"Dice on {validated} validation images was {before:.4f}; {verdict}."
    counts = {"training_images": trained, "validation_images": validated}
    return {"served": served, "message": message, "bundle": str(root)} | counts | facts
