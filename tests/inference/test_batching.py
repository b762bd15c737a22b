"""The executor of a GPU. Here it is also made to batch on the CPU, where it must give the thread pool's results."""

import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import skimage.data
import torch

import retina_monai
from retina_monai.bundle.locate import SHIPPED, vessel_bundles
from retina_monai.bundle.workflow import run_config
from retina_monai.core.prediction import LAYERS
from retina_monai.errors import InputError
from retina_monai.inference import batching
from retina_monai.inference.batching import Batcher
from retina_monai.networks import TrainedNetwork
from tests.commands import TORCHRUN, run, segment
from tests.phantoms import dice, load_mask, phantom, read_rows, save

EYE = np.ascontiguousarray(skimage.data.retina()[::2, ::2])


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request, monkeypatch):
    monkeypatch.setattr(batching, "BATCH_PIXELS", 4 * 8 * 8)
    return torch.device(request.param)


class Doubling:
    """A network that notes its batches, and holds up the first until `go` is set."""

    def __init__(self, check=lambda batch: None):
        self.check, self.shapes, self.started, self.go = check, [], threading.Event(), threading.Event()

    def __call__(self, batch):
        self.started.set()
        assert self.go.wait(60)
        self.shapes.append(tuple(batch.shape))
        self.check(batch)
        return 2 * batch


def at_once(network, device, requests):
    """The outcome of each request. All but the first are waiting by the time that the device is free."""
    batcher, futures = Batcher(network, device), []
    with ThreadPoolExecutor(len(requests)) as pool:
        for request in requests:
            futures.append(pool.submit(batcher, request))
            assert network.started.wait(60)
            while len(batcher._waiting) < len(futures) - 1:
                time.sleep(0.001)
        network.go.set()
    return [future.exception() or future.result() for future in futures]


def images(count=1, rows=8):
    return torch.rand(count, 1, rows, 8)


def are_doubled(requests, answers):
    return all(torch.equal(2 * request, answer) for request, answer in zip(requests, answers, strict=True))


def test_waiting_images_share_full_batches_of_their_own_shape(device):
    requests = [images(), images(), images(rows=16), images(2), images(2), images(rows=16), images(), images(9)]
    assert are_doubled(requests, at_once(network := Doubling(), device, requests))
    assert network.shapes == [(4, 1, 8, 8)] * 2 + [(2, 1, 16, 8)] + [(4, 1, 8, 8)] * 4


def test_an_image_that_breaks_the_network_fails_alone(device):
    def refuse_negatives(batch):
        if (batch < 0).any():
            raise ValueError("negative")

    requests = [images(), images(), -images(), images()]
    answers = at_once(Doubling(refuse_negatives), device, requests)
    assert str(answers.pop(2)) == "negative"
    assert are_doubled(requests[:2] + requests[3:], answers)


def test_batches_shrink_to_the_devices_memory_and_only_too_large_an_image_fails(device):
    def hold_two_images(batch):
        if batch.numel() > 2 * 8 * 8:
            raise torch.OutOfMemoryError

    requests = [images(), images(rows=24), images(3), images(), images()]
    answers = at_once(network := Doubling(hold_two_images), device, requests)
    assert isinstance(refusal := answers.pop(1), InputError) and "too little free memory" in str(refusal)
    assert are_doubled(requests[:1] + requests[2:], answers)
    assert network.shapes.count((4, 1, 8, 8)) == 1


@pytest.fixture
def eyes(tmp_path):
    """Two shapes, of which one has retina at its edges, and a broken file."""
    for name, pixels in {"a": EYE, "b": EYE[150:550], "c": EYE[::-1], "d": EYE[150:550, ::-1]}.items():
        save(tmp_path / f"eyes/{name}.jpg", pixels)
    (tmp_path / "eyes/b2.jpg").write_bytes(b"no photograph")
    return tmp_path / "eyes"


def batch_on_the_cpu(monkeypatch, pixels):
    """Returns a list that gets the size of each batch."""
    sizes, call = [], TrainedNetwork.__call__

    def noting(network, batch):
        sizes.append(len(batch))
        return call(network, batch)

    monkeypatch.setattr(batching, "is_batched", lambda device: True)
    monkeypatch.setattr(batching, "BATCH_PIXELS", pixels)
    monkeypatch.setattr(TrainedNetwork, "__call__", noting)
    return sizes


def outputs(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix in (".png", ".csv")}


@pytest.mark.parametrize(("bundle", "side"), [("vessel_lite", 200), ("msr_gan", 128), ("mranet", 100)])
def test_batches_give_the_thread_pools_files(bundle, side, eyes, tmp_path, monkeypatch):
    settings = {"dataset_dir": eyes, "device": "cpu", "working_diameter": side, "probability": True}
    run_config(SHIPPED / bundle, "inference", settings | {"output_dir": tmp_path / "threads"})
    sizes = batch_on_the_cpu(monkeypatch, 3 * side**2)
    run_config(SHIPPED / bundle, "inference", settings | {"output_dir": tmp_path / "batches"})
    assert min(sizes) > 1
    assert outputs(tmp_path / "batches") == outputs(tmp_path / "threads")
    assert [row["status"] == "failed" for row in read_rows(tmp_path / "batches/results.csv")] == [0, 0, 1, 0, 0]


def test_the_command_and_the_cohort_call_batch_the_anatomy_too(eyes, tmp_path, monkeypatch):
    inputs = [eyes / "b.jpg", eyes / "d.jpg"]
    segment(*inputs, out=tmp_path / "threads", anatomy=True, device="cpu")
    sizes = batch_on_the_cpu(monkeypatch, 1280 * 1024)
    retina_monai.segment_cohort(inputs, tmp_path / "batches", anatomy=True, device="cpu")
    assert len(set(sizes)) == 2 and min(sizes) > 1
    assert outputs(tmp_path / "batches") == outputs(tmp_path / "threads")


def test_an_output_that_is_not_finite_fails_one_row(eyes, tmp_path, monkeypatch):
    batch_on_the_cpu(monkeypatch, 4 * 128**2)
    call, factors = TrainedNetwork.__call__, iter([torch.nan])

    def overflowing_once(network, batch):
        logits = call(network, batch).clone()
        logits[0] *= next(factors, 1)
        return logits

    monkeypatch.setattr(TrainedNetwork, "__call__", overflowing_once)
    settings = {"dataset_dir": eyes, "output_dir": tmp_path / "out", "device": "cpu", "working_diameter": 128}
    run_config(SHIPPED / "vessel_lite", "inference", settings)
    failed = [row["message"] for row in read_rows(tmp_path / "out/results.csv") if row["status"] == "failed"]
    assert sorted("not finite" in message for message in failed) == [False, True]


def test_ctrl_c_ends_a_batched_run_and_the_next_one_finishes_it(tmp_path):
    for number in range(200):
        save(tmp_path / f"eyes/{number}.png", phantom(number % 3, (100, 120))[0])
    settings = {"dataset_dir": str(tmp_path / "eyes"), "output_dir": str(tmp_path / "out"), "working_diameter": 64}
    program = f"""
import os, signal
from pathlib import Path
from retina_monai.bundle.workflow import run_config
from retina_monai.inference import batching
from retina_monai.networks import TrainedNetwork

call, calls = TrainedNetwork.__call__, []
def interrupting(network, batch):
    calls.append(len(batch))
    if len(calls) == 5:
        os.kill(os.getpid(), signal.SIGINT)
    return call(network, batch)

signal.signal(signal.SIGINT, signal.default_int_handler)
TrainedNetwork.__call__, batching.MOST_IMAGES = interrupting, 4
batching.is_batched = lambda device: True
run_config(Path({str(SHIPPED / "vessel_lite")!r}), "inference", {settings!r})
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=200).returncode == -signal.SIGINT
    assert len(list((tmp_path / "out").glob("*_vessels.png"))) < 200
    run_config(SHIPPED / "vessel_lite", "inference", settings)
    assert len(list((tmp_path / "out").glob("*_vessels.png"))) == 200


@pytest.mark.cuda
@pytest.mark.parametrize("bundle", vessel_bundles())
def test_a_cohort_on_cuda_has_the_cpus_masks_and_exactly_those_of_single_calls(bundle, eyes, tmp_path):
    for name in ("cpu", "cuda"):
        segment(eyes, out=tmp_path / name, bundle=bundle, anatomy=True, device=name)
    for eye in "abcd":
        alone = retina_monai.segment(eyes / f"{eye}.jpg", bundle=bundle, anatomy=True, device="cuda")
        for layer in LAYERS:
            assert np.array_equal(load_mask(tmp_path / f"cuda/{eye}_{layer}.png"), alone.layers[layer])
        assert dice(load_mask(tmp_path / f"cpu/{eye}_vessels.png"), alone.mask) > 0.99


@pytest.mark.cuda
def test_a_gpu_that_really_runs_out_of_memory_takes_smaller_batches():
    device, request = torch.device("cuda"), torch.rand(1, 1, 1024, 1024)
    third = torch.cuda.mem_get_info()[0] // 3
    batcher = Batcher(
        lambda batch: batch + torch.empty(len(batch) * third, dtype=torch.uint8, device=device)[:1].zero_(), device
    )
    assert torch.equal(answer := batcher(request), request) and answer.is_pinned()
    torch.cuda.empty_cache()


@pytest.mark.cuda
def test_two_processes_that_share_a_gpu_write_the_files_of_one(eyes, tmp_path):
    segment(eyes, out=tmp_path / "one", device="cuda")
    run(*TORCHRUN, "-m", "retina_monai", "segment", eyes, "--out", tmp_path / "two", "--device", "cuda:0")
    assert outputs(tmp_path / "two") == outputs(tmp_path / "one")
