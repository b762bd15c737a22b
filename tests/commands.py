"""The product's commands, as a user starts them."""

import subprocess
import sys

from retina_monai import cli
from retina_monai.bundle.locate import SHIPPED

COMMAND = [sys.executable, "-m", "retina_monai"]
TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--nnodes=1", "--nproc_per_node=2", "--local_addr=127.0.0.1"]
TORCHRUN += ["--rdzv_backend=c10d", "--rdzv_endpoint=127.0.0.1:0"]


def run(*words, **options):
    return subprocess.run([str(word) for word in words], capture_output=True, text=True, timeout=300, **options)


def bundle_command(bundle, task, *words, **options):
    config = {"training": "train", "evaluation": "evaluate"}.get(task, task)
    start = [sys.executable, "-m", "monai.bundle", "run", task, "--config_file"]
    return run(*start, SHIPPED / bundle / f"configs/{config}.json", *words, **options)


def segment(*inputs, out, **options):
    """In this process, which has paid for the imports already."""
    return cli.segment(*map(str, inputs), out=str(out), **options)


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
