"""Batches made ahead of a device, by worker processes."""

import multiprocessing
import sys
from collections.abc import Iterable

import cv2
from threadpoolctl import threadpool_limits
from torch.utils.data import DataLoader, Dataset


def batch_loader(batches: Dataset, numbers: Iterable[int], workers: int, pinned: bool) -> DataLoader:
    return DataLoader(
        batches,
        batch_size=None,
        sampler=numbers,
        num_workers=workers,
        multiprocessing_context=_context() if workers else None,
        worker_init_fn=_keep_to_one_core,
        pin_memory=pinned,
    )


def _context() -> multiprocessing.context.BaseContext:
    """Forks of this process can hang on OpenCV's threads, and new ones import MONAI one after another."""
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    multiprocessing.set_forkserver_preload(["monai"])
    return multiprocessing.get_context("forkserver")


def _keep_to_one_core(worker: int) -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1, "blas")
