"""Choosing a device, and the precision that suits it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from retina_monai import processes
from retina_monai.errors import InputError


def select_device(name: object = None) -> torch.device:
    """The named device, or CUDA when there is one and else the CPU. Under `torchrun`, each process has its own."""
    if name is None:
        if not torch.cuda.is_available():
            return torch.device("cpu")
        name = f"cuda:{processes.local_rank() % torch.cuda.device_count()}"
    try:
        return torch.zeros(1, device=str(name)).device
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"there is no device '{name}' here; try 'cpu', or 'cuda' on a machine with a GPU") from None


@cache
def gains_from_bfloat16(device: torch.device) -> bool:
    """Without instructions of its own, bfloat16 is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """For work that gives each core an image of its own."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
