import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from retina_monai.bundle.locate import find_bundle
from retina_monai.workflows.evaluate_bundle import evaluate_bundle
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


def test_the_anatomy_bundle_is_scored_on_what_it_has_not_learned(tmp_path, real_data):
    seen, unseen = real_data / "HRF/images/01_dr.JPG", real_data / "LES-AV/images/224.jpg"
    rows = [f"{seen},{real_data}/HRF/av/01_dr_AVmanual.png", f"{unseen},{real_data}/LES-AV/av/224.png"]
    (tmp_path / "t.csv").write_text("\n".join(["path,artery_vein", *rows]))
    anatomy = evaluate_bundle(find_bundle("anatomy"), tmp_path / "t.csv", tmp_path / "out").summary["anatomy"]
    red, green, _ = np.moveaxis(np.asarray(Image.open(real_data / "LES-AV/av/224.png").convert("RGB")) > 127, -1, 0)
    [found] = (tmp_path / "out/predictions").rglob("224_arteries.png")
    assert anatomy["artery_dice"] == pytest.approx(dice(load_mask(found) & ~green, red & ~green))
    assert (anatomy["images"], anatomy["left_out"]["total"]) == (1, 1)
