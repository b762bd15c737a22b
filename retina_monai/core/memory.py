"""Python's garbage collector, which doubles the time to make a million objects that all live on."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collecting_paused() -> Iterator[None]:
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if gc.get_freeze_count():  # as in a command, which ends soon and need not look at them at all
            gc.freeze()
        if was_collecting:
            gc.enable()
