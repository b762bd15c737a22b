"""How far a training run has come."""

from time import monotonic

from retina_monai import processes
from retina_monai.core.numbers import positive_number, whole_number
from retina_monai.errors import InputError

WARM_UP = 0.03


class Budget:
    """Steps, minutes or both. The schedule follows whichever is nearer its end, so it always completes.

    Args:
        decay: the learning rate is lr / (1 + decay * step), as in Keras. By default it warms up, then falls to zero.
    """

    def __init__(
        self, *, max_steps: int | None = None, max_minutes: float | None = None, decay: float | None = None
    ) -> None:
        if max_steps is None and max_minutes is None:
            raise InputError("give max_steps or max_minutes")
        self.max_steps = float("inf") if max_steps is None else whole_number("max_steps", max_steps)
        self.max_seconds = float("inf") if max_minutes is None else 60 * positive_number("max_minutes", max_minutes)
        self.decay = decay
        self.steps, self.seconds, self.stopped = 0, 0.0, False
        self._origin: float | None = None
        self._first_step = 0

    def renew(self) -> None:
        """Grant as much again, with a schedule of its own. The steps count on, so that no batch comes twice."""
        self._first_step, self.seconds, self.stopped = self.steps, 0.0, False

    def start(self) -> None:
        """The clock runs from the next step's end, or starting workers and compiling would use up the warm-up."""
        self._origin = None

    def count_step(self) -> None:
        self.steps += 1
        if self._origin is None:
            self._origin = monotonic() - self.seconds
        self.seconds = processes.largest(monotonic() - self._origin)  # all must stop at the same step

    @property
    def progress(self) -> float:
        return min(
            1, max((self.steps - self._first_step) / self.max_steps, self.seconds / self.max_seconds, self.stopped)
        )

    @property
    def learning_rate_factor(self) -> float:
        if self.decay is not None:
            return 1 / (1 + self.decay * self.steps)
        return min((self.progress + 1 / self.max_steps) / WARM_UP, (1 - self.progress) / (1 - WARM_UP), 1)

    def state_dict(self) -> dict[str, float]:
        return {"steps": self.steps, "seconds": self.seconds, "stopped": self.stopped}

    def load_state_dict(self, state: dict[str, float]) -> None:
        vars(self).update(state)
