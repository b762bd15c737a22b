"""A whole training run: from a checkpoint if there is one, to a complete bundle."""

import json

from retina_monai import processes
from retina_monai.bundle.output import OutputBundle
from retina_monai.datasets import subjects_of
from retina_monai.io.tables import write_table
from retina_monai.training.checkpoint import Checkpoint
from retina_monai.training.data import TrainingData
from retina_monai.training.trainer import RetinaTrainer
from retina_monai.training.validation import Validation

# A run may go on from other paths or on another device.
INCIDENTAL = ("bundle_root", "dataset_dir", "validation_dir", "output_dir", "device", "workers", "_meta_")


def train(trainer: RetinaTrainer, data: TrainingData, validation: Validation, output: OutputBundle) -> str:
    identity = {"data": data.fingerprint(), "starting weights": output.start_hash}
    for key in (key for key in output.config if key not in INCIDENTAL):
        identity[f"settings ({key})"] = json.dumps(output.config[key], sort_keys=True, default=str)
    Checkpoint(output.work_folder / "checkpoint.pt", identity).attach(trainer)
    processes.on_first(lambda: _write_split(data, output))
    trainer.run()
    return processes.on_first(lambda: _save(trainer, data, validation, output))


def _write_split(data: TrainingData, output: OutputBundle) -> None:
    sides = {"train": data.training, "validation": data.validation}
    cases = [(item["case"], side) for side, items in sides.items() for item in items]
    subjects = subjects_of([case for case, _ in cases])
    rows = [
        {"input": case.input, "subject": subject, "side": side}
        for (case, side), subject in zip(cases, subjects, strict=True)
    ]
    write_table(output.work_folder / "split.csv", ("input", "subject", "side"), rows)


def _save(trainer: RetinaTrainer, data: TrainingData, validation: Validation, output: OutputBundle) -> str:
    scores = f"{validation.best:.4f}"
    if validation.before is not None:
        scores = f"{validation.before:.4f} before, {scores} after"
    summary = (
        f"Trained for {trainer.budget.steps} steps on {data.training_images} images. "
        f"Validation Dice on {len(data.validation)} images: {scores}."
    )
    if not validation.best_step:
        summary += " Training did not improve on the starting weights, so they were kept."
    facts = {
        "steps": trainer.budget.steps,
        "kept_step": validation.best_step,
        "minutes": round(trainer.budget.seconds / 60, 1),
        "validation_dice_before": validation.before,
        "validation_dice": validation.best,
    }
    learned = [item["case"] for item in data.training if validation.best_step]
    output.save(validation.best_weights, learned, [item["case"] for item in data.validation], facts, summary)
    return f"{summary} The bundle is {output.root}"
