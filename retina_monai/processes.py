"""Working as one of several processes that `torchrun` started. Alone, all of this does nothing."""

import atexit
import os
from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist

from retina_monai.errors import InputError

Result = TypeVar("Result")


def rank() -> int:
    return int(os.environ.get("RANK", 0)) if world_size() > 1 else 0


def world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def join(device: torch.device) -> None:
    if world_size() > 1 and not dist.is_initialized():
        if device.type == "cuda":
            torch.cuda.set_device(device)
        # One process may finish its share of a cohort long before another.
        dist.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo", timeout=timedelta(days=2))
        atexit.register(dist.destroy_process_group)


def wait_for_all() -> None:
    largest(0)


def largest(value: float) -> float:
    if world_size() == 1:
        return value
    values = torch.tensor(value, dtype=torch.float64)
    dist.all_reduce(values, dist.ReduceOp.MAX)
    return values.item()


def on_first(work: Callable[[], Result]) -> Result:
    """Do the work in the first process. Every process gets its result, or its refusal."""
    if world_size() == 1:
        return work()
    outcome: list[Any] = [None]
    if rank() == 0:
        try:
            outcome = [work()]
        except (InputError, OSError) as error:
            outcome = [error]
    dist.broadcast_object_list(outcome, device=torch.device("cpu"))
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]
