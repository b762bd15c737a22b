"""Places where this checkout is not installed, and a photograph that is quick to segment there."""

import os
import sysconfig
import venv
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image

from tests.commands import run
from tests.phantoms import save

FIELD_PX = "1400"


def new_environment(folder):
    """Its Python. It borrows this environment's packages, but not the .pth file that leads to the checkout."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin/python"


def succeed(*words, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = run(*words, cwd=cwd, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def cut_field(folder):
    """The vessels above the disc, from a field that is `FIELD_PX` across."""
    return save(folder / "eye.png", skimage.data.retina()[360:540, 200:440])


def probability(results):
    scores = np.asarray(Image.open(results / "eye_probability.png")) / 65535
    assert scores.std() > 0
    return scores
