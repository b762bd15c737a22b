import json
import sys

import numpy as np
import pytest
import torch
from monai.bundle import ConfigWorkflow

import retina_monai
from retina_monai.bundle.locate import SHIPPED
from retina_monai.bundle.workflow import open_workflow, run_config
from retina_monai.errors import InputError, unburied
from tests.commands import segment, snapshot
from tests.phantoms import dice, load_mask, phantom, save
from tests.stock.bundles import data_for, every_bundle, every_vessel_bundle, part, record, small, training

BLIND = {"_target_": "ScaleIntensityd", "keys": "image", "minv": None, "maxv": None, "factor": -1}


@every_bundle
@pytest.mark.parametrize(
    ("files", "kind"), [(["train"], "train"), (["train", "evaluate"], "train"), (["inference"], "infer")]
)
def test_the_properties_are_there_without_any_data(name, files, kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    workflow = ConfigWorkflow([str(SHIPPED / name / f"configs/{file}.json") for file in files], workflow_type=kind)
    workflow.initialize()
    assert workflow.check_properties() == []
    with pytest.raises(InputError, match=r"no input|give a"), unburied():
        workflow.run()
    assert not list(tmp_path.iterdir())


@every_bundle
def test_a_checkpoint_of_monais_form_is_the_same_model(name, tmp_path):
    bundle, photograph = small(name, tmp_path), save(tmp_path / "in/a.png", phantom()[0])
    segment(photograph, out=tmp_path / "results", bundle=str(bundle))
    weights = torch.load(bundle / "models/model.pt")
    torch.save({"model": weights, "epoch": 3}, bundle / "models/model.pt")
    loaded = part(open_workflow(bundle, "train", {}), "output").network.state_dict()
    torch.testing.assert_close(dict(loaded), dict(weights), rtol=0, atol=0)
    if name == "vessel_lite":  # an export is slow
        segment(photograph, out=tmp_path / "again", bundle=str(bundle))
        assert dice(*(load_mask(tmp_path / f"{out}/a_vessels.png") for out in ("results", "again"))) > 0.99


@every_vessel_bundle
def test_the_evaluation_takes_a_threshold(name, tmp_path):
    bundle, data = small(name, tmp_path), data_for(name, tmp_path / "data")
    summary = run_config(bundle, "evaluate", {"dataset_dir": data, "output_dir": tmp_path / "out", "threshold": 0.1})
    inference = part(open_workflow(bundle, "inference", {"threshold": 0.1}), "segmenter")
    found = np.array([inference({"image": phantom(seed)[0]}).mask for seed in range(2)])
    assert found[0].sum() > retina_monai.segment(phantom()[0], bundle=bundle).mask.sum()
    truth = np.array([phantom(seed)[1] for seed in range(2)])
    assert summary.metrics["whole_image/dice"] == pytest.approx(dice(found, truth))


def test_the_evaluation_refuses_a_key_that_would_do_nothing():
    with pytest.raises(InputError, match=r"'treshold' is not a setting.*'threshold'"):
        open_workflow(SHIPPED / "vessel_lite", "evaluate", {"treshold": 0.1})


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("vessel_lite", {"normalise": BLIND}),
        ("vessel_lite", {"working_diameter": 96}),
        ("msr_gan", {"threshold": 0.99}),
        ("mranet", {"normalise": BLIND}),
        ("anatomy", {"normalise::near": 0.5}),
    ],
)
def test_before_is_the_starting_bundle_with_its_own_steps(name, change, tmp_path):
    own = part(training(name, tmp_path / "own"), "validate::evaluator")
    changed = training(name, tmp_path, **change)
    summary = changed.run()[0]
    own.run()
    facts, before = record(tmp_path / "out")["training"], own.state.metrics["dice"]
    assert facts["validation_dice_before"] == pytest.approx(before, abs=1e-3)
    assert part(changed, "validation").before != pytest.approx(before, abs=1e-3)
    assert f"{facts['validation_dice_before']:.4f} before" in summary
    assert ("is worse than the starting one" in summary) == (facts["validation_dice"] < before)


def test_an_override_still_reaches_the_step_that_makes_the_mask():
    workflow = open_workflow(SHIPPED / "vessel_lite", "inference", {"postprocessing::threshold": 0.25})
    assert json.dumps(workflow.parser["settings"]["postprocessing"]["transforms"]).count('"threshold": 0.25') == 1


def test_a_program_that_runs_a_workflow_keeps_its_arguments_and_its_exit(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["mine.py", "--output_dir", str(tmp_path / "not_this")])
    (tmp_path / "broken.png").write_bytes(b"no image")
    paths = {"dataset_dir": str(tmp_path / "broken.png"), "output_dir": str(tmp_path / "out")}
    workflow = ConfigWorkflow(str(SHIPPED / "vessel_lite/configs/inference.json"), workflow_type="infer", **paths)
    workflow.initialize()
    assert workflow.run()[0].exit_status == 1
    assert "failed. The table" not in capsys.readouterr().out
    assert {name.split("/")[0] for name in snapshot(tmp_path)} == {"broken.png", "out"}
