"""What the decoding libraries say never reaches the user: it names no file, and may quote a patient's header."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from retina_monai.errors import InputError


def silence(*packages: str) -> None:
    """For the whole process, as `warnings.catch_warnings` is not safe among threads."""
    for package in packages:
        logging.getLogger(package).setLevel(logging.CRITICAL + 1)
        for category in (UserWarning, RuntimeWarning):
            warnings.filterwarnings("ignore", category=category, module=rf"{package}(\.|$)")


def damaged(kind: str) -> InputError:
    return InputError(f"the {kind} data is damaged, cut short or of a kind that can't be read")


@contextmanager
def library_faults(instead: InputError) -> Iterator[None]:
    """Decoders raise every kind of exception on bad data."""
    try:
        yield
    except InputError:
        raise
    except ImportError as error:
        package = str(error.name).partition(".")[0]
        raise InputError(f"this format needs {package}; install it with: pip install --upgrade {package}") from None
    except MemoryError:
        raise InputError("there is not enough memory for the image") from None
    except Exception:
        raise instead from None
