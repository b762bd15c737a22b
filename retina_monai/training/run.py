"""A whole training run: from a checkpoint if there is one, to a complete bundle."""

from pathlib import Path

from retina_monai import processes
from retina_monai.bundle.output import WORK_FOLDER, OutputBundle
from retina_monai.datasets import subjects_of
from retina_monai.errors import InputError, listing
from retina_monai.io.tables import write_table
from retina_monai.training.checkpoint import Checkpoint, settings_identity
from retina_monai.training.data import TrainingData
from retina_monai.training.start import Start, score_start
from retina_monai.training.trainer import RetinaTrainer
from retina_monai.training.validation import Validation


def train(trainer: RetinaTrainer, data: TrainingData, validation: Validation, output: OutputBundle) -> str:
    if output.work_folder is None:
        raise InputError("give an output_dir for the trained bundle")
    if not data.training:
        raise InputError("give a dataset_dir to train on")
    identity = {"data": data.fingerprint(), "starting weights": output.start_hash} | settings_identity(output.config)
    Checkpoint(output.work_folder / "checkpoint.pt", identity).attach(trainer)
    processes.on_first(lambda: _write_split(data, output.root / WORK_FOLDER))
    start = processes.on_first(lambda: score_start(data, validation, output))
    trainer.run()
    return processes.on_first(lambda: _save(trainer, data, validation, output, start))


def _write_split(data: TrainingData, folder: Path) -> None:
    sides = {"train": data.training, "validation": data.validation}
    cases = [(item["case"], side) for side, items in sides.items() for item in items]
    subjects = subjects_of([case for case, _ in cases])
    rows = [
        {"input": case.input, "subject": subject, "side": side}
        for (case, side), subject in zip(cases, subjects, strict=True)
    ]
    write_table(folder / "split.csv", ("input", "subject", "side"), rows)


def _save(
    trainer: RetinaTrainer, data: TrainingData, validation: Validation, output: OutputBundle, start: Start | None
) -> str:
    scores, before = f"{validation.best:.4f}", start.score if start else validation.before
    if before is not None:
        scores = f"{before:.4f} before, {scores} after"
    summary = (
        f"Trained for {trainer.budget.steps} steps on {data.training_images} images. "
        f"Validation Dice on {len(data.validation)} images: {scores}."
    )
    if not validation.best_step:
        summary += " Training did not improve on the starting weights, so they were kept."
    if start and validation.best < start.score:
        summary += f" With your change to {listing(start.changed)}, the new bundle is worse than the starting one."
    facts = {
        "steps": trainer.budget.steps,
        "kept_step": validation.best_step,
        "minutes": round(trainer.budget.seconds / 60, 1),
        "validation_dice_before": before,
        "validation_dice": validation.best,
    }
    learned = [item["case"] for item in data.training if validation.best_step]
    output.save(validation.best_weights, learned, [item["case"] for item in data.validation], facts, summary)
    return f"{summary} The bundle is {output.root}"
