import json
import pickle
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from retina_monai.errors import InputError
from retina_monai.evaluation import evaluate
from tests.evaluation.folders import SHAPE, dataset, eye, masks, probability, result_folder
from tests.phantoms import dice, disc, read_rows, save

NAMES = ["a1.png", "a2.png", "a3.png"]


@pytest.fixture
def data(tmp_path):
    return dataset(tmp_path / "data")


def maps(folder, noise=0.15, names=NAMES):
    stored = [(probability(seed, noise) * 65535).astype(np.uint16) for seed in range(len(names))]
    for name, scores in zip(names, stored, strict=True):
        save(folder / name, scores)
    return np.array(stored)


def test_figures_inside_a_sets_own_mask_and_everywhere_are_sklearns(tmp_path):
    names, region = ["06_h", "07_h", "08_g"], disc(SHAPE, (70, 70), 50)
    for seed, name in enumerate([*names, "01_h"]):  # the last is of HRF's training split
        save(tmp_path / f"hrf/images/{name}.png", eye(seed)[0])
        save(tmp_path / f"hrf/manual1/{name}.tif", eye(seed)[1])
        save(tmp_path / f"hrf/mask/{name}_mask.tif", region)
    scores = maps(tmp_path / "maps", 0.25, [f"{name}.png" for name in names])
    truth = np.array([eye(seed)[1] for seed in range(3)])
    result = evaluate(tmp_path / "maps", tmp_path / "hrf", tmp_path / "out")
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary == pickle.loads(pickle.dumps(result)).summary
    for key, where in (("fov", region), ("whole_image", np.ones(SHAPE, bool))):
        true, levels = truth[:, where].ravel(), scores[:, where].ravel()
        expected = {
            "dice": metrics.f1_score(true, levels > 32767),
            "accuracy": metrics.accuracy_score(true, levels > 32767),
            "auc": metrics.roc_auc_score(true, levels),
            "pr_auc": metrics.average_precision_score(true, levels),
        }
        assert {name: summary[key][name] for name in expected} == pytest.approx(expected)
        assert all(low < summary[key][name] < high for name, (low, high) in summary["intervals"][key].items())
    single = [metrics.roc_auc_score(true[region], levels[region]) for true, levels in zip(truth, scores, strict=True)]
    assert [float(row["auc"]) for row in read_rows(tmp_path / "out/images.csv")] == pytest.approx(single, abs=1e-6)
    assert summary["mean_over_images"]["fov"]["auc"] == pytest.approx(np.mean(single))


def test_the_border_does_not_count_and_added_vessels_bias_density(tmp_path, data):
    field, bar = disc(SHAPE, (80, 90), 76), np.zeros(SHAPE, bool)
    bar[78:81] = True
    for seed, name in enumerate(NAMES):
        save(tmp_path / "masks" / name, eye(seed)[1] | bar)
    summary = evaluate(tmp_path / "masks", data, tmp_path / "out").summary
    added = np.array([bar & ~eye(seed)[1] for seed in range(3)])
    assert 1 - summary["whole_image"]["accuracy"] == pytest.approx(added.mean())
    assert 1 - summary["fov"]["accuracy"] == pytest.approx(added[:, field].mean(), rel=0.03)
    assert summary["agreement"]["vessel_density"]["bias"] == pytest.approx(added[:, field].mean(), rel=0.03)
    assert "auc" not in summary["fov"]


def test_two_runs_are_compared_on_the_images_that_neither_has_seen(tmp_path):
    names = ["a1", "a2", "a3", "a4", "a5"]
    data, stems = dataset(tmp_path / "data", names), dict(zip(names, range(5), strict=True))
    ours = result_folder(tmp_path / "ours", stems, learned=[0])
    theirs = result_folder(tmp_path / "theirs", stems, chosen=[4], is_recorded=False)
    halves = {seed: eye(seed)[1] & (np.arange(SHAPE[1]) < 90) for seed in (1, 2, 3)}
    for seed, half in halves.items():
        save(theirs / f"{names[seed]}_vessels.png", half)
    result = evaluate(ours, data, tmp_path / "out", against=theirs)
    summary = result.summary
    assert summary["images"] == summary["against"]["images"] == 3
    assert [summary["left_out"][way] for way in ("total", "learned_from", "chosen_on")] == [2, 1, 1]
    expected = stats.ttest_rel([1, 1, 1], [dice(half, eye(seed)[1]) for seed, half in halves.items()])
    test = summary["paired_test"]["whole_image"]["dice"]["over_images"]
    assert (test["t"], test["p"]) == pytest.approx(expected)
    assert "Left out: 2" in str(result)
    assert f"{theirs}: The bundle's record of training images is missing" in str(result)
    assert f"{ours}: " not in str(result)


def test_what_is_undefined_is_null(tmp_path):
    data = dataset(tmp_path / "data", ["a1"])
    save(data / "labels/a1.png", np.zeros(SHAPE, bool))
    result = evaluate(data / "labels", data, tmp_path / "out")
    summary = json.loads((tmp_path / "out/summary.json").read_text(), parse_constant=pytest.fail)
    assert (summary["fov"]["dice"], summary["fov"]["accuracy"]) == (None, 1)
    assert summary["intervals"]["fov"]["accuracy"] == [None, None]
    assert "labels are empty" in str(result)


def test_auc_needs_every_map_but_a_blank_one_counts(tmp_path, data):
    scores = maps(tmp_path / "maps")
    scores[2] = 0
    save(tmp_path / "maps/a3.png", scores[2])
    expected = metrics.roc_auc_score(np.ravel([eye(seed)[1] for seed in range(3)]), scores.ravel())
    assert evaluate(tmp_path / "maps", data, tmp_path / "out").summary["whole_image"]["auc"] == pytest.approx(expected)
    save(tmp_path / "maps/a3.png", ~eye(2)[1])
    result = evaluate(tmp_path / "maps", data, tmp_path / "out")
    assert "auc" not in result.summary["fov"]
    assert "Only 2 of 3" in str(result)
    assert "inverted mask, in: images/a3.png" in str(result)


def test_a_mask_of_an_altered_photograph_is_scored_with_a_warning(tmp_path, data):
    save(data / "images/a2.png", eye(1)[0] // 2)
    result = evaluate(result_folder(tmp_path / "run", {"a1": 0, "a2": 1, "a3": 2}), data, tmp_path / "out")
    assert result.summary["fov"]["dice"] == 1
    assert "has other pixels: images/a2.png." in str(result)


@pytest.mark.parametrize("name", ["summary.json", "images.csv", "evaluation.html", "differences"])
def test_a_strangers_file_is_not_replaced(tmp_path, data, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match=f"{name} is not from `evaluate`"):
        evaluate(data / "labels", data, tmp_path)
    assert (tmp_path / name).read_text() == "{}"


def test_a_rerun_replaces_all_of_an_evaluation_or_nothing(tmp_path, data):
    out, folder = tmp_path / "out", masks(tmp_path / "masks", NAMES)
    evaluate(folder, data, out)
    (out / "differences/mine.txt").write_text("mine")
    before = {path: path.is_file() and path.read_bytes() for path in out.rglob("*")}
    save(folder / "a3.png", eye(2)[1][1:])
    with pytest.raises(InputError, match=r"a3\.png: it is 180 x 159 px"):
        evaluate(folder, data, out)
    assert {path: path.is_file() and path.read_bytes() for path in out.rglob("*")} == before
    evaluate(folder, dataset(tmp_path / "fewer", ["a1"]), out)
    assert sorted(path.name for path in (out / "differences").iterdir()) == ["001_a1_difference.png", "mine.txt"]


def test_a_resized_copy_of_a_training_photograph_is_left_out(tmp_path, data):
    folder = result_folder(tmp_path / "run", {"a1": 0, "a3": 2}, learned=[1])
    for part, picture in zip(("images", "labels"), (eye(1)[0], eye(1)[1].view(np.uint8) * 255), strict=True):
        (data / part / "a2.png").unlink()
        save(data / part / "small.jpg", cv2.resize(picture, (144, 128), interpolation=cv2.INTER_AREA), quality=85)
    summary = evaluate(folder, data, tmp_path / "out").summary
    assert (summary["images"], [one["input"] for one in summary["left_out"]["images"]]) == (2, ["images/small.jpg"])


def test_a_corrected_mask_is_scored_with_a_warning(tmp_path, data):
    folder = result_folder(tmp_path / "run", {"a1": 0, "a2": 1, "a3": 2})
    save(folder / "a2_vessels.png", eye(0)[1])
    assert "not the model's alone: images/a2.png." in str(evaluate(folder, data, tmp_path / "out"))


def test_needs_no_torch():
    subprocess.run(
        [sys.executable, "-c", "import sys, retina_monai.evaluation; assert 'torch' not in sys.modules"], check=True
    )


def test_chase_second_observer_scores_as_published(tmp_path, real_data):
    for path in (real_data / "CHASE_DB1").glob("*_1stHO.png"):
        shutil.copy(path, tmp_path)
    summary = evaluate(tmp_path, real_data / "CHASE_DB1", tmp_path / "out").summary
    assert (summary["images"], summary["subjects"], summary["fov"]["dice"]) == (8, 4, 1)
    assert summary["second_observer"]["fov"]["dice"] == pytest.approx(0.797, abs=5e-4)
