"""Python's garbage collector, which doubles the time to make a million objects that all live on."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ends_soon = threading.Event()


def end_soon() -> None:
    """For a process that ends with its command: what it holds now, or makes in a pause, is never looked at again."""
    _ends_soon.set()
    gc.freeze()


@contextmanager
def collecting_paused() -> Iterator[None]:
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if _ends_soon.is_set():
            gc.freeze()
        if was_collecting:
            gc.enable()
