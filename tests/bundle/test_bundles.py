import hashlib
import json
import shutil

import numpy as np
import pytest
import torch
from monai.bundle import ConfigWorkflow

import retina_monai
from retina_monai.bundle.identity import model_settings
from retina_monai.bundle.locate import SHIPPED, shipped_bundles, vessel_bundles
from retina_monai.bundle.workflow import open_workflow
from retina_monai.datasets import scoring_cases, training_cases
from retina_monai.errors import InputError
from retina_monai.io.photograph import pixel_hash, read_photograph
from tests.commands import snapshot
from tests.phantoms import labelled_folder, phantom, read_rows

every_bundle = pytest.mark.parametrize("bundle", shipped_bundles())


def read(bundle, name):
    return json.loads((SHIPPED / bundle / name).read_text())


@every_bundle
def test_training_and_inference_describe_one_model(bundle):
    training, inference = (model_settings(read(bundle, f"configs/{name}.json")) for name in ("train", "inference"))
    assert training == inference
    assert {"working_diameter", "postprocessing", "network_def"} <= training.keys()


@pytest.mark.parametrize("bundle", vessel_bundles())
@pytest.mark.parametrize(("config", "kind"), [("train", "train"), ("inference", "infer")])
def test_configs_have_the_properties_that_monai_requires(bundle, config, kind, tmp_path):
    paths = {"dataset_dir": labelled_folder(tmp_path / "data", 2), "output_dir": tmp_path / "out"}
    workflow = ConfigWorkflow(str(SHIPPED / bundle / f"configs/{config}.json"), workflow_type=kind, **paths)
    workflow.initialize()
    assert workflow.check_properties() == []


@every_bundle
def test_the_record_and_the_export_belong_to_the_weights(bundle, tmp_path, monkeypatch):
    weights = (SHIPPED / bundle / "models/model.pt").read_bytes()
    assert read(bundle, "models/record.json")["weights_sha256"] == hashlib.sha256(weights).hexdigest()
    assert len(weights) < 10e6
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    open_workflow(SHIPPED / bundle, "inference", {"device": "cpu"}).parser.get_parsed_content("network")
    assert not list(tmp_path.iterdir())


def test_shipped_weights_saw_only_what_they_may(real_data):
    def hashes(cases):
        return {pixel_hash(read_photograph(case.image).pixels) for case in cases}

    allowed = hashes(training_cases([real_data / name for name in ("CHASE_DB1", "HRF", "FIVES/test")]))
    validation = hashes(training_cases([real_data / name for name in ("STARE", "IOSTAR", "ARIA")]))
    assert not (allowed | validation) & hashes(scoring_cases(real_data / "CHASE_DB1"))
    rows = read_rows(real_data / "anatomy.csv")
    diabetic = [real_data / row["image"] for row in rows if row["split"] == "train" and row["lesions"]]
    model_labelled = {"vessel_lite": {pixel_hash(read_photograph(path).pixels) for path in diabetic}}
    for bundle in vessel_bundles():
        record = read(bundle, "models/record.json")
        assert set(record["learned_from"]) == allowed | model_labelled.get(bundle, set())
        assert set(record["chosen_on"]) <= validation


def test_changed_weights_never_run_the_old_export(tmp_path):
    bundle, photograph = shutil.copytree(SHIPPED / "vessel_lite", tmp_path / "mine"), phantom()[0]
    assert retina_monai.segment(photograph, bundle=bundle).mask.mean() < 0.2
    weights = torch.load(bundle / "models/model.pt")
    weights["head.0.bias"] += 1000
    torch.save(weights, bundle / "models/model.pt")
    before, result = snapshot(bundle), retina_monai.segment(photograph, bundle=bundle)
    assert np.array_equal(result.mask, result.fov)
    assert snapshot(bundle) == before


@pytest.mark.parametrize(("weights", "complaint"), [({"x": torch.ones(1)}, "don't fit"), (print, "not hold weights")])
def test_wrong_weights_are_an_error(tmp_path, weights, complaint):
    bundle = shutil.copytree(SHIPPED / "vessel_lite", tmp_path / "mine")
    torch.save(weights, bundle / "models/model.pt")
    with pytest.raises(InputError, match=complaint):
        retina_monai.segment(phantom()[0], bundle=bundle)


@pytest.mark.parametrize("key", ["max_minuts", "train::trainr", "overlay"])
def test_an_override_that_would_do_nothing_is_refused(key):
    with pytest.raises(InputError, match=f"'{key}' is not a setting"):
        open_workflow(SHIPPED / "vessel_lite", "train", {key: 1})
