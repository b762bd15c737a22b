"""One device that many threads keep busy."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

import torch

from retina_monai.core.threads import Job, Result, map_in_threads
from retina_monai.devices import one_torch_thread
from retina_monai.errors import InputError

BATCH_PIXELS = 8 * 1024**2
MOST_IMAGES = 64  # in a batch of small windows
WAITING_THREADS = 8  # beyond one a core, as a batch's worth of them wait for the device


def is_batched(device: torch.device) -> bool:
    """On a CPU, an image a core is quicker."""
    return device.type == "cuda"


@contextmanager
def segmenting(work: Callable[[Job], Result], jobs: Sequence[Job], device: torch.device) -> Iterator[Iterator[Result]]:
    """Results in order, from threads that each take a whole photograph. None is at work once this is left."""
    waiting = WAITING_THREADS if is_batched(device) else 0
    with one_torch_thread(), closing(map_in_threads(work, jobs, "Segmenting", waiting=waiting)) as results:
        yield results


@dataclass(eq=False)
class Request:
    images: torch.Tensor
    logits: torch.Tensor | None = None


class Batcher:
    """Call it like the network, from any thread. Calls that wait together share a batch.

    Only images of one shape do, as padding would change the logits near an edge. Blanks fill each batch to that
    shape's fixed size, so that cuDNN plans it once and an image's logits don't depend on its company. One thread does
    all the device's work, as each thread would make its own plans.
    """

    def __init__(self, network: Callable[[torch.Tensor], torch.Tensor], device: torch.device) -> None:
        self.network, self.device, self.pinned = network, device, device.type == "cuda"
        self._thread = ThreadPoolExecutor(1, "device")
        self._waiting: list[Request] = []  # callers only append, and the device's thread alone removes
        self._sizes: dict[torch.Size, int] = {}

    def __call__(self, images: torch.Tensor) -> torch.Tensor:
        self._waiting.append(request := Request(images.cpu().pin_memory() if self.pinned else images))
        return self._thread.submit(self._answer, request).result().to(images.device)

    @torch.inference_mode()
    def _answer(self, request: Request) -> torch.Tensor:
        """Every request gets a turn, by which time an earlier one may have taken it along."""
        with suppress(ValueError):
            self._waiting.remove(request)
        if request.logits is None and (company := self._take_company(request)):
            with suppress(Exception):  # each is then tried alone in its turn, so that a fault stays its own
                self._run([request, *company])
        if request.logits is None:
            self._run([request])
        assert request.logits is not None
        return request.logits

    def _take_company(self, first: Request) -> list[Request]:
        room, company = self._size(first.images) - len(first.images), []
        for request in self._waiting.copy():
            if request.images.shape[1:] == first.images.shape[1:] and len(request.images) <= room:
                self._waiting.remove(request)
                company.append(request)
                room -= len(request.images)
        return company

    def _size(self, images: torch.Tensor) -> int:
        fitting = BATCH_PIXELS // images.shape[2:].numel()
        return self._sizes.setdefault(images.shape[1:], min(max(fitting, 1), MOST_IMAGES))

    def _run(self, requests: list[Request]) -> None:
        """Batches that the device has no memory for are halved, from then on."""
        first, size = requests[0].images, self._size(requests[0].images)
        while size:
            with suppress(torch.OutOfMemoryError):
                return self._run_in_batches(requests, size)
            size //= 2
            self._sizes[first.shape[1:]] = max(size, 1)
        raise InputError(f"{self.device} has too little free memory for this image; try the device 'cpu'")

    def _run_in_batches(self, requests: list[Request], size: int) -> None:
        counts = [len(request.images) for request in requests]
        parts = [request.images.to(self.device, non_blocking=True) for request in requests]
        blanks = parts[0].new_zeros(-sum(counts) % size, *parts[0].shape[1:])
        logits = torch.cat([self.network(batch) for batch in torch.cat([*parts, blanks]).split(size)])[: sum(counts)]
        on_host = torch.empty(logits.shape, dtype=logits.dtype, pin_memory=self.pinned).copy_(logits)
        for request, own in zip(requests, on_host.split(counts), strict=True):
            request.logits = own
