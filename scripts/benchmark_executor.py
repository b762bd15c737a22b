"""Photographs a second through the batched executor, from files to masks, once the process has started.

    benchmark_executor.py [--count 2000] [--side 1000] [--anatomy] [--stand_in]
    torchrun --nproc_per_node 4 benchmark_executor.py ...

With `--stand_in` the network takes no time, which shows without a GPU what the rest of the work allows. Processor times
are the first process's, whose main thread keeps the store.
"""

import sys
import tempfile
import time
from pathlib import Path

import cv2
import fire
import skimage.data
import torch

from retina_monai import processes
from retina_monai.bundle.workflow import run_config
from retina_monai.devices import select_device
from retina_monai.inference import batching
from retina_monai.workflows.launching import inference_job

CLOCKS = time.perf_counter, time.process_time, time.thread_time


def write_photographs(folder: Path, count: int, side: int) -> Path:
    pixels = cv2.resize(skimage.data.retina()[..., ::-1], (side, side), interpolation=cv2.INTER_CUBIC)
    data = cv2.imencode(".jpg", pixels)[1].tobytes()
    folder.mkdir(parents=True)
    for number in range(count):
        (folder / f"{number}.jpg").write_bytes(data)
    return folder


def install_stand_in() -> None:
    """The photographs are all alike, so each network's first answer is right for every one."""
    answers = dict[torch.Size, torch.Tensor]()

    def answer(batcher: batching.Batcher, requests: list[batching.Request], size: int) -> None:
        for request in requests:
            if (shape := request.images.shape) not in answers:
                answers[shape] = batcher.network(request.images)
            request.logits = answers[shape]

    batching.is_batched = lambda device: True
    batching.Batcher._run_in_batches = answer  # type: ignore[assignment]


def timed(count: int, side: int, anatomy: bool, device: torch.device) -> list[float]:
    """Seconds a photograph by each of the clocks."""
    with tempfile.TemporaryDirectory() as scratch:
        photographs = processes.on_first(lambda: write_photographs(Path(scratch, "photographs"), count, side))
        root, overrides = inference_job(
            [photographs], photographs.with_name("masks"), None, anatomy, device=str(device)
        )
        start = [clock() for clock in CLOCKS]
        if (summary := run_config(root, "inference", overrides)).exit_status:
            sys.exit(str(summary))
        return [(clock() - then) / count for clock, then in zip(CLOCKS, start, strict=True)]


def main(count: int = 2000, side: int = 1000, anatomy: bool = False, stand_in: bool = False) -> None:
    processes.join(device := select_device("cpu" if stand_in else None))
    if stand_in:
        install_stand_in()
    timed(2 * processes.world_size(), side, anatomy, device)
    wall, process, thread = timed(count, side, anatomy, device)
    if processes.rank() == 0:
        times = f"{1000 * process:.1f} ms of processor time each, {1000 * thread:.1f} of them in the main thread"
        print(f"{1 / wall:.0f} photographs a second on {'a stand-in' if stand_in else device}; {times}")


if __name__ == "__main__":
    fire.Fire(main)
