"""Watching a run: a progress bar, and TensorBoard's curves and pictures."""

from pathlib import Path

from ignite.engine import Events

from retina_monai import processes
from retina_monai.core.threads import progress_bar
from retina_monai.training.trainer import RetinaTrainer

EVERY_TENTH_STEP = Events.ITERATION_COMPLETED(every=10)


class ProgressBar:
    def attach(self, trainer: RetinaTrainer) -> None:
        trainer.add_event_handler(Events.STARTED, self._open)
        trainer.add_event_handler(EVERY_TENTH_STEP | Events.EPOCH_COMPLETED, self._update)
        trainer.add_event_handler(Events.COMPLETED, lambda: self.bar.close())

    def _open(self, trainer: RetinaTrainer) -> None:
        layout = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
        self.bar = progress_bar("Training", total=1000, initial=self._position(trainer), bar_format=layout, miniters=0)

    def _position(self, trainer: RetinaTrainer) -> int:
        return round(1000 * trainer.budget.progress)

    def _update(self, trainer: RetinaTrainer) -> None:
        figures = {
            name: f"{float(value):.3f}" for name, value in (trainer.state.output | trainer.state.metrics).items()
        }
        self.bar.set_postfix({"step": str(trainer.budget.steps), **figures}, refresh=False)
        self.bar.update(self._position(trainer) - self.bar.n)


class TensorBoard:
    """Losses, the learning rate, validation Dice, and a validation image beside its label and its mask."""

    def __init__(self, *, log_dir: Path | None) -> None:
        self.log_dir = log_dir

    def attach(self, trainer: RetinaTrainer) -> None:
        if self.log_dir and processes.rank() == 0:
            trainer.add_event_handler(Events.STARTED, self._open, self.log_dir)
            trainer.add_event_handler(EVERY_TENTH_STEP, self._log_step)
            trainer.add_event_handler(Events.STARTED | Events.EPOCH_COMPLETED, self._log_validation)
            trainer.add_event_handler(Events.COMPLETED, lambda: self.writer.close())

    def _open(self, trainer: RetinaTrainer, log_dir: Path) -> None:
        from torch.utils.tensorboard import SummaryWriter

        # Absolute, or TensorBoard would take a folder named like "s3://" for a remote one.
        self.writer = SummaryWriter(str(log_dir.absolute()), purge_step=trainer.budget.steps + 1)

    def _log_step(self, trainer: RetinaTrainer) -> None:
        for name, value in (trainer.state.output | {"learning_rate": trainer.optimizer.param_groups[0]["lr"]}).items():
            self.writer.add_scalar(f"train/{name}", float(value), trainer.budget.steps)

    def _log_validation(self, trainer: RetinaTrainer) -> None:
        if "dice" not in trainer.state.metrics:
            return
        step = trainer.budget.steps
        self.writer.add_scalar("validation/dice", trainer.state.metrics["dice"], step)
        self.writer.add_image("validation/image_label_mask", trainer.state.sample, step, dataformats="HW")
        self.writer.flush()
