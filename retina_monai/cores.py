"""Sharing work among this machine's cores."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import cv2
from tqdm import tqdm

Job, Result = TypeVar("Job"), TypeVar("Result")


def usable_cores() -> int:
    """The cores that the process may run on, shared among the processes that `torchrun` started beside it."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))


def progress_bar(description: str, items: Iterable[Any] | None = None, **options: Any) -> tqdm:
    """In a log file it is redrawn seldom."""
    quiet = os.environ.get("RANK", "0") != "0"
    return tqdm(items, description, mininterval=0.2 if sys.stderr.isatty() else 30, disable=quiet, **options)


def map_in_threads(work: Callable[[Job], Result], jobs: Sequence[Job], description: str) -> Iterator[Result]:
    """Results in order, from one whole job a core. Few are under way at once, so memory does not grow."""
    yield from progress_bar(description, _mapped(work, jobs), total=len(jobs), unit="image")


def _mapped(work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    pool, opencv_threads = ThreadPoolExecutor(usable_cores()), cv2.getNumThreads()
    pending: deque[Future[Result]] = deque()
    cv2.setNumThreads(1)
    try:
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) > 4 * usable_cores():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        cv2.setNumThreads(opencv_threads)
