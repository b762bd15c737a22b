import json
import subprocess
import sys

import numpy as np
import pytest

from retina_monai.bundle.locate import find_bundle
from tests.phantoms import dice, labelled_folder, load_mask


def test_the_bundle_command_scores_its_own_masks(tmp_path):
    data, out = labelled_folder(tmp_path / "$set#1", 2), tmp_path / "out"
    command = [sys.executable, "-m", "monai.bundle", "run", "evaluation", "--config_file", "configs/evaluate.json"]
    command += ["--dataset_dir", data, "--output_dir", out]
    done = subprocess.run(command, cwd=find_bundle("vessel_lite"), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "Images scored: 2" in done.stdout
    found = np.array([load_mask(out / f"predictions/images/eye{seed}_vessels.png") for seed in range(2)])
    truth = np.array([load_mask(data / f"labels/eye{seed}.png") for seed in range(2)])
    summary = json.loads((out / "summary.json").read_text())
    assert summary["whole_image"]["dice"] == pytest.approx(dice(found, truth))
    assert summary["fov"]["auc"] > 0.8
