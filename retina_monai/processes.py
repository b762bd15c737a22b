"""Working as one of several processes that `torchrun` started. Alone, all of this does nothing."""

import atexit
import logging
import os
import sys
from collections.abc import Callable, Iterator
from datetime import timedelta
from itertools import islice
from typing import Any, TypeVar

import torch
import torch.distributed as dist

from retina_monai.errors import InputError, listing

Result = TypeVar("Result")
ROUND = 32  # results that each process sends at a time

GROUP_VARIABLES = ("WORLD_SIZE", "RANK", "MASTER_ADDR", "MASTER_PORT")
# One process may finish its share of a cohort long before another, but all start at about the same time.
MEETING, WORKING = timedelta(minutes=10), timedelta(days=2)

logger = logging.getLogger(__name__)


def rank() -> int:
    return _variable("RANK") if world_size() > 1 else 0


def local_rank() -> int:
    """Among the processes on this machine."""
    return _variable("LOCAL_RANK") if world_size() > 1 and os.environ.get("LOCAL_RANK") else 0


def world_size() -> int:
    """Clusters and containers set some of torchrun's variables for ends of their own. Only all of them make a group."""
    if not all(os.environ.get(name) for name in GROUP_VARIABLES) or _variable("WORLD_SIZE") < 2:
        return 1
    if (size := _variable("WORLD_SIZE")) <= _variable("RANK"):
        raise InputError(f"the environment variable RANK must be below WORLD_SIZE, which is {size}")
    return size


def _variable(name: str) -> int:
    if not (text := os.environ[name].strip()).isdecimal():
        raise InputError(f"the environment variable {name} must be a whole number, not {text!r}")
    return int(text)


def join(device: torch.device) -> None:
    missing = [name for name in GROUP_VARIABLES if not os.environ.get(name)]
    if missing and os.environ.get("WORLD_SIZE", "1") not in ("", "0", "1"):
        logger.warning("WORLD_SIZE is set, but not %s, so this process works alone.", listing(missing))
    if world_size() == 1 or dist.is_initialized():
        return
    if device.type == "cuda":
        torch.cuda.set_device(device)
    address = f"{os.environ['MASTER_ADDR']}:{_variable('MASTER_PORT')}"
    if "TORCHELASTIC_RUN_ID" not in os.environ:  # the variables may be left over from another job
        logger.info("Waiting for all %d processes at %s; unset WORLD_SIZE to work alone.", world_size(), address)
    try:
        store, _, _ = next(dist.rendezvous("env://", timeout=MEETING))
    except (ValueError, dist.DistError):
        raise InputError(
            f"{world_size()} processes did not meet at {address}; unset WORLD_SIZE to work alone"
        ) from None
    backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
    store.set_timeout(WORKING)
    hook = sys.excepthook
    dist.init_process_group(backend, store=store, rank=rank(), world_size=world_size(), timeout=WORKING)
    sys.excepthook = hook  # torch's wrapper loses what a hook prints before it exits
    atexit.register(dist.destroy_process_group)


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


def gathered(results: Iterator[Result], total: int) -> Iterator[Result]:
    """Every process's results, `total` in all, in the first process. The others must go through this too."""
    if world_size() == 1:
        yield from results
        return
    for _ in range(0, total, ROUND * world_size()):
        rounds: list[Any] | None = [None] * world_size() if rank() == 0 else None
        dist.gather_object(list(islice(results, ROUND)), rounds)
        yield from (result for part in rounds or () for result in part)
