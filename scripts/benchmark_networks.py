"""Each bundle's inference beside plain PyTorch under MONAI's stock sliding window, and MRANet's training memory.

Both sides have one thread. The stock side has the bundle's window and overlap where its network needs them, and
otherwise both 512 px windows and one window for the whole image.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import skimage.data
import torch
from monai.inferers import SlidingWindowInferer
from torch.profiler import profile

from retina_monai.bundle.locate import SHIPPED, vessel_bundles
from retina_monai.bundle.workflow import open_workflow
from retina_monai.inferers import PatchInferer
from retina_monai.networks import MRANet


def timed(work: Callable[[], Any]) -> tuple[float, torch.Tensor]:
    seconds = []
    for _ in range(2):
        start = time.process_time()
        logits = work()
        seconds.append(time.process_time() - start)
    return min(seconds), logits


@torch.inference_mode()
def compare_inference(bundle: str) -> None:
    part = open_workflow(SHIPPED / bundle, "inference", {"device": "cpu"}).parser.get_parsed_content
    item, inferer = part("preprocessing")({"image": skimage.data.retina()}), part("inferer")
    rows, columns = item["image"].shape[1:]
    # MONAI would pad on both sides, and a shifted image gives a slightly different mask.
    image = torch.nn.functional.pad(torch.as_tensor(item["image"])[None], (0, -columns % 32, 0, -rows % 32))
    ours, logits = timed(partial(inferer, image, part("network")))
    is_patchwise = isinstance(inferer, PatchInferer)
    overlap = inferer.overlap if is_patchwise else 0.25
    for window in [part("window")] if is_patchwise else [512, max(image.shape)]:
        stock = SlidingWindowInferer(window, sw_batch_size=4, overlap=overlap, mode="gaussian")
        seconds, theirs = timed(partial(stock, image, part("network_def").eval()))
        a, b = (
            part("postprocessing")(item | {"pred": pred[0, :, :rows, :columns]})["pred"] for pred in (logits, theirs)
        )
        dice = 2 * np.count_nonzero(a & b) / (np.count_nonzero(a) + np.count_nonzero(b))
        print(f"| {bundle} | {window} | {ours:.2f} | {seconds:.2f} | {seconds / ours:.1f} | {dice:.4f} |")


def training_step(recompute: bool) -> tuple[float, float, torch.Tensor]:
    """Peak megabytes of tensors made in a step of the paper's batch, its seconds, and its gradients."""
    torch.manual_seed(0)
    network, patches = MRANet(recompute=recompute), torch.rand(8, 1, 64, 64)

    def step() -> torch.Tensor:
        network.zero_grad()
        network(patches).square().mean().backward()
        return torch.cat([parameter.grad.flatten() for parameter in network.parameters()])  # type: ignore[union-attr]

    seconds, gradients = timed(step)
    network.zero_grad()
    with profile(profile_memory=True) as profiler:
        step()
    events = [event for event in profiler.profiler.kineto_results.events() if event.name() == "[memory]"]  # type: ignore[union-attr]
    peak = np.cumsum([event.nbytes() for event in sorted(events, key=lambda event: event.start_ns())]).max()
    return peak / 1e6, seconds, gradients


def main() -> None:
    torch.set_num_threads(1)
    print("| bundle | stock window | ours, s | stock, s | ratio | Dice between them |\n" + "| --- " * 6 + "|")
    for bundle in vessel_bundles():
        compare_inference(bundle)
    plain, lean = training_step(recompute=False), training_step(recompute=True)
    print(f"\nMRANet's training step takes {plain[0]:.0f} MB and {plain[1]:.2f} s.")
    print(f"Recomputing, it takes {lean[0]:.0f} MB and {lean[1]:.2f} s.")
    print(f"Their gradients differ by at most {(plain[2] - lean[2]).abs().max():.0e}.")


if __name__ == "__main__":
    main()
