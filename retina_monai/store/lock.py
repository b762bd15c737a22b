"""One run at a time in a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from retina_monai.errors import InputError
from retina_monai.store.names import LOCK


class FolderBusyError(InputError):
    pass


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """The system lets go of the lock when its process ends, so a kill leaves none behind."""
    root.mkdir(parents=True, exist_ok=True)
    lock = FileLock(root / LOCK, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise FolderBusyError(
            f"another run is writing into {root}; wait until it ends, end its review, or choose another folder"
        ) from None
    try:
        yield
    finally:
        lock.release()
