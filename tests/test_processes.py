import os
import subprocess
import sys

import pytest
import torch

from retina_monai import processes
from retina_monai.errors import InputError

ADDRESS = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}


@pytest.mark.parametrize(
    "variables",
    [{"WORLD_SIZE": "2"}, {"WORLD_SIZE": "2", "RANK": "1"}, {"WORLD_SIZE": "2", **ADDRESS}, {"WORLD_SIZE": ""}],
)
def test_half_set_variables_leave_a_process_alone(monkeypatch, variables):
    monkeypatch.setattr(os, "environ", variables | {"LOCAL_RANK": "x"})
    processes.join(torch.device("cpu"))
    assert (processes.rank(), processes.local_rank(), processes.world_size()) == (0, 0, 1)
    assert processes.on_first(lambda: 7) == 7


@pytest.mark.parametrize(("size", "rank"), [("two", "0"), ("2", "2"), ("2", "-1")])
def test_senseless_variables_are_named(monkeypatch, size, rank):
    monkeypatch.setattr(os, "environ", {"WORLD_SIZE": size, "RANK": rank, **ADDRESS})
    with pytest.raises(InputError, match="environment variable"):
        processes.join(torch.device("cpu"))


def test_a_name_that_the_console_lacks_is_printed_as_escapes():
    code = "from retina_monai.console import show_log; show_log(); print('o\\u010dko\\udcff')"
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True
    )
    assert (done.returncode, done.stdout.strip()) == (0, rb"o\u010dko\udcff")
