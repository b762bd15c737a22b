"""Sharing work among this machine's cores."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import Any, TypeVar

import cv2
from threadpoolctl import threadpool_limits
from tqdm import tqdm

Job = TypeVar("Job")
Result = TypeVar("Result")
MOST_THREADS = 16  # each holds an image, and more would mostly wait for the interpreter; use torchrun beyond


def usable_cores() -> int:
    """The cores that the process may run on, shared among the processes that `torchrun` started beside it."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))


def progress_bar(description: str, items: Iterable[Any] | None = None, **options: Any) -> tqdm:
    """In a log file it is redrawn seldom."""
    quiet = os.environ.get("RANK", "0") != "0"
    return tqdm(items, description, mininterval=0.2 if sys.stderr.isatty() else 30, disable=quiet, **options)


def map_in_threads(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    description: str,
    most_threads: int = MOST_THREADS,
    waiting: int = 0,
) -> Generator[Result, None, None]:
    """Results in order, from one whole job a core. Few are under way at once, so memory does not grow.

    Args:
        waiting: further threads, for jobs that spend part of their time without a core.
    """
    if jobs:
        with closing(_mapped(work, jobs, min(most_threads, usable_cores()) + waiting)) as results:
            yield from progress_bar(description, results, total=len(jobs), unit="image")


def _mapped(work: Callable[[Job], Result], jobs: Sequence[Job], threads: int) -> Generator[Result, None, None]:
    pool, opencv_threads = ThreadPoolExecutor(threads), cv2.getNumThreads()
    pending: deque[Future[Result]] = deque()
    cv2.setNumThreads(1)
    blas = threadpool_limits(1, "blas")  # its idle threads would spin on the cores that the other jobs need
    try:
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) > 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        cv2.setNumThreads(opencv_threads)
        blas.restore_original_limits()
