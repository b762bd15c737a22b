"""How the commands talk to a terminal."""

import io
import logging
import sys
from types import TracebackType

from retina_monai.errors import InputError, root_cause

WRONG_CALL, INTERRUPTED = 2, 130


def show_log() -> None:
    """Also keeps a name that the console's encoding lacks from ending the program once its work is done."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("retina_monai")
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    logger.setLevel(logging.INFO)


def explain_errors() -> None:
    """From now on, what the user can put right ends the program with a sentence, not a traceback."""

    def explain(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        cause = root_cause(error)
        is_misspelt_argument = cause is not error and "unexpected keyword argument" in str(cause)
        if isinstance(cause, InputError) or is_misspelt_argument:
            _stop(str(cause), WRONG_CALL)
        if isinstance(cause, OSError) and cause.strerror:
            _stop(f"{cause.filename or 'a file'}: {cause.strerror}", WRONG_CALL)
        if isinstance(cause, KeyboardInterrupt):
            _stop("interrupted; the same command goes on from here", INTERRUPTED)
        sys.__excepthook__(kind, error, traceback)

    sys.excepthook = explain


def _stop(message: str, status: int) -> None:
    print(f"retina-monai: {message}", file=sys.stderr)
    sys.exit(status)
