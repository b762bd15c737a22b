"""Keeping memory the same on any number of cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from retina_monai.cores import map_in_threads

Job = TypeVar("Job")
Result = TypeVar("Result")
MOST_THREADS = 3  # scoring an 8-megapixel image takes about 200 MB


def map_in_few_threads(work: Callable[[Job], Result], jobs: Sequence[Job], description: str) -> Iterator[Result]:
    """A semaphore would not do: the allocator keeps memory for every thread that has had a turn."""
    with ThreadPoolExecutor(MOST_THREADS) as few:
        yield from map_in_threads(lambda job: few.submit(work, job).result(), jobs, description)
