"""The error that users are meant to read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class InputError(ValueError):
    """A fault in what the user gave, told in one sentence that names the cause."""

    about: object = None  # what the sentence begins with, such as a file, if `unburied` put it there


def root_cause(error: BaseException) -> BaseException:
    """MONAI's `Compose` and config parser bury the real error under `RuntimeError`s."""
    while type(error) is RuntimeError and error.__cause__:
        error = error.__cause__
    return error


@contextmanager
def unburied(about: object = None) -> Iterator[None]:
    """Raise a buried `OSError` or `InputError` as itself, the second led by the name of what it is about."""
    try:
        yield
    except (InputError, RuntimeError) as error:
        if isinstance(cause := root_cause(error), InputError):
            named = InputError(f"{about}: {cause}" if about else str(cause))
            named.about = about or cause.about
            raise named from None
        if isinstance(cause, OSError):
            raise cause from None
        raise


def listing(names: Sequence[object], most: int = 20) -> str:
    return ", ".join(map(str, names[:most])) + (f" and {len(names) - most} more" if len(names) > most else "")
