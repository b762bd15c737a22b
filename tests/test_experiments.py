import json
import runpy
import sys
from pathlib import Path

import pytest

from retina_monai import console
from retina_monai.bundle.locate import SHIPPED
from retina_monai.io.photograph import pixel_hash
from tests.commands import snapshot
from tests.phantoms import labelled_folder, load_mask, phantom, read_rows

SCRIPT = Path(__file__).resolve().parents[1] / "scripts/experiments.py"
SMALL = {"working_diameter": 192, "batch_size": 2, "patch_size": 64, "device": "cpu"}


@pytest.fixture
def experiments(tmp_path, monkeypatch):
    """The script's command, with two small arms, on a set of six phantoms and one that is missing."""
    for name in ("show_log", "explain_errors"):  # each would outlast the test
        monkeypatch.setattr(console, name, lambda: None)
    script = runpy.run_path(str(SCRIPT))
    plan = script["PLAN"]
    plan["experiments"] = {"pair": {"arms": ["msr_net", "wbce"], "sets": ["eyes", "absent"]}}
    for arm in ("msr_net", "wbce"):
        plan["arms"][arm]["overrides"] |= SMALL
    labelled_folder(tmp_path / "data/eyes", count=6)

    def command(steps):
        budget = str(steps / plan["steps"]["msr_gan"])
        monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "data"), str(tmp_path / "out"), "--budget", budget])
        script["main"]()

    return command


def test_arms_get_equal_steps_are_scored_on_other_eyes_and_are_not_run_twice(experiments, tmp_path, capsys):
    experiments(30)
    rows = read_rows(tmp_path / "out/pair.csv")
    assert [(row["arm"], row["steps"]) for row in rows] == [("msr_net", "30"), ("wbce", "30")]
    assert [bool(row["p_of_dice_against_first"]) for row in rows] == [False, True]
    for row in rows:
        arm = tmp_path / "out/eyes" / row["arm"]
        record = json.loads((arm / "bundle/models/record.json").read_text())
        assert {*record["learned_from"], *record["chosen_on"]} == {pixel_hash(phantom(n)[0]) for n in range(3)}
        pairs = [(load_mask(arm / f"clean/masks/eye{n}_vessels.png"), phantom(n)[1]) for n in range(3, 6)]
        accuracy = sum((mask == truth).mean() for mask, truth in pairs) / 3
        assert float(row["whole_image_accuracy"]) == pytest.approx(accuracy, abs=1e-5)

    before = snapshot(tmp_path / "out/eyes")
    experiments(30)
    assert (snapshot(tmp_path / "out/eyes"), read_rows(tmp_path / "out/pair.csv")) == (before, rows)
    with pytest.raises(SystemExit):
        experiments(60)
    assert "another budget" in capsys.readouterr().err


def test_every_arm_is_used_and_overrides_only_keys_that_its_bundle_has():
    plan = json.loads(SCRIPT.with_suffix(".json").read_text())
    assert {arm for experiment in plan["experiments"].values() for arm in experiment["arms"]} == set(plan["arms"])
    for arm in plan["arms"].values():
        config = json.loads((SHIPPED / arm["bundle"] / "configs/train.json").read_text())
        assert set(arm.get("overrides", {})) <= set(config)
