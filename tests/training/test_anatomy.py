import json

import numpy as np
import pytest
import torch

from retina_monai.anatomy import maps
from retina_monai.bundle.locate import SHIPPED
from retina_monai.bundle.record import TrainingRecord
from retina_monai.bundle.workflow import open_workflow
from retina_monai.datasets import find_cases, training_cases
from retina_monai.errors import InputError, unburied
from retina_monai.io.photograph import pixel_hash, read_photograph
from retina_monai.losses import AnatomyLoss
from tests.anatomy.drawings import eye, labelled_table
from tests.phantoms import save

SMALL = {"working_diameter": 384, "patch_size": 192, "batch_size": 2, "max_steps": 2, "max_epochs": 1, "device": "cpu"}


def workflow(table, out, recipe=None, **overrides):
    return open_workflow(
        SHIPPED / "anatomy", "train", {"dataset_dir": table, "output_dir": out} | SMALL | overrides, recipe
    )


def loaded(*arguments, **overrides):
    with unburied():
        return workflow(*arguments, **overrides).parser.get_parsed_content("data")


@pytest.mark.parametrize(
    ("kind", "own"), [("av", {maps.ARTERY}), ("disc", {maps.DISC}), ("fovea", {maps.FOVEA, maps.MACULA})]
)
def test_from_scratch_a_label_teaches_only_its_own_maps(kind, own, tmp_path):
    data = loaded(labelled_table(tmp_path, [kind] * 2), tmp_path / "out", "scratch")
    assert set(np.flatnonzero(data.lessons[0]["weight"].any(axis=(1, 2)))) == own


@pytest.mark.parametrize("recipe", [None, "self_training"])
def test_fine_tuning_teaches_every_map_and_leaves_a_bundle(recipe, tmp_path):
    table, photograph = labelled_table(tmp_path, ["disc", "fovea", "av"]), eye(9)[0]
    run = workflow(table, tmp_path / "out", recipe, unlabelled_dir=save(tmp_path / "more/9.png", photograph))
    data = run.parser.get_parsed_content("data")
    assert all(item["weight"].any(axis=(1, 2)).all() for item in data.lessons)
    assert pixel_hash(photograph) in {item["case"].pixel_hash for item in data.lessons}
    assert "before" in run.run()[0]
    assert json.loads((tmp_path / "out/configs/inference.json").read_text())["working_diameter"] == 384
    assert open_workflow(tmp_path / "out", "inference", {}).parser.get_parsed_content("anatomist")


def test_patches_keep_labels_on_their_pixels_and_depend_on_their_number_alone(tmp_path):
    plain = {f"augmentation::transforms::{place}::prob": 0 for place in range(1, 8)}
    run = workflow(labelled_table(tmp_path, ["av disc"] * 2), tmp_path / "out", "scratch", batch_size=8, **plain)
    batches = run.parser.get_parsed_content("train::dataset")
    batch, _, again = batches[0], batches[1], batches[0]
    torch.testing.assert_close(batch, again, rtol=0, atol=0)
    image, label, weight = torch.nn.functional.avg_pool2d(batch["image"], 2), batch["label"], batch["weight"]
    assert image[:, 3][label[:, maps.DISC] > 0.9].mean() > 1  # bright
    on_vessels, is_artery = weight[:, maps.ARTERY] > 0.3, label[:, maps.ARTERY] > 0.5
    assert image[:, 1][on_vessels & ~is_artery].mean() < image[:, 1][on_vessels & is_artery].mean() < -0.1


def test_faulty_labels_are_named_before_training(tmp_path):
    table = labelled_table(tmp_path, ["av", "disc", "fovea"])
    save(tmp_path / "0_av.png", eye()[1][:-1])
    save(tmp_path / "1_od.png", ~eye(1)[3])
    table.write_text(table.read_text() + "e4")
    with pytest.raises(InputError, match=r"0_av\.png.*480 x 399.*1\.png.*white on black.*2\.png.*far outside"):
        loaded(table, tmp_path / "out", "scratch")


def test_the_loss_is_least_at_the_target_and_blind_where_nothing_is_labelled():
    target = torch.rand(2, 4, 32, 32, generator=torch.Generator().manual_seed(0)).clamp(0.05, 0.95)
    weight = torch.ones_like(target).index_fill(1, torch.tensor(maps.DISC), 0)
    best, shifted = target.logit(), (target.logit() + 0.3).requires_grad_()
    loss = AnatomyLoss()(shifted, target, weight)
    assert AnatomyLoss()(best, target, weight) < min(loss, AnatomyLoss()(best - 0.3, target, weight))
    loss.backward()
    assert torch.equal(shifted.grad != 0, weight > 0)


def test_the_shipped_weights_saw_only_what_they_may(real_data):
    def hashes(cases):
        return {pixel_hash(read_photograph(case.image).pixels) for case in cases}

    rows, record = find_cases(real_data / "anatomy.csv"), TrainingRecord.beside(SHIPPED / "anatomy/models/model.pt")
    unlabelled = training_cases([real_data / "CHASE_DB1", real_data / "FIVES/test"])
    assert set(record.learned_from) == hashes([*(case for case in rows if case.split == "train"), *unlabelled])
    assert set(record.chosen_on) == hashes(case for case in rows if case.split == "validation")
