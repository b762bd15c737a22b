"""What the first release left on disk: `tests/format1/study` is its own output, frozen."""

import json
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
import pytest
import torch

import retina_monai
from retina_monai import cli
from retina_monai.bundle import format1
from retina_monai.bundle.locate import SHIPPED
from retina_monai.errors import InputError
from retina_monai.store import Store
from tests.commands import COMMAND, run, segment, snapshot
from tests.phantoms import dice, load_mask, read_rows
from tests.store.study import Killed, killed_after

FROZEN = Path(__file__).parents[1] / "format1"
OLD_BUNDLE = str(FROZEN / "vessel_lite")  # which made the result folders
OLD_ROWS = {row["input"]: row for row in read_rows(FROZEN / "study/results/results.csv")}


@pytest.fixture(params=["where it was", "moved"])
def study(request, tmp_path):
    root = shutil.copytree(FROZEN / "study", tmp_path / "study")
    if request.param == "where it was":
        for names in root.glob("*/records/names.json"):
            names.write_text(names.read_text().replace("/srv/study", str(root)))
    return root


def masks(folder):
    return {name: data for name, data in snapshot(folder).items() if name.endswith("_vessels.png")}


def check_whole(results, added=()):
    rows = {row["input"]: row for row in read_rows(results / "results.csv")}
    assert rows.keys() == {*OLD_ROWS, *added}
    assert all(row.items() <= rows[name].items() for name, row in OLD_ROWS.items() if name != "b.jpg")
    assert (rows["b.jpg"]["edited"], rows["b.jpg"]["grader"], rows["b.jpg"]["subject"]) == ("vessels", "poor", "002")
    assert float(rows["b.jpg"]["vessel_density"]) < 0.7 * float(OLD_ROWS["b.jpg"]["vessel_density"])
    assert masks(results) == masks(FROZEN / "study/results")
    assert json.loads((results / "run.json").read_text())["retina_monai_format"] == 2
    assert not list(results.rglob("*.jsonl"))


def test_a_result_folder_goes_on_without_segmenting_again(study):
    written = (study / "results/a_vessels.png").stat().st_mtime_ns
    for source in ("clinic/cohort.csv", "screening"):
        segment(study / source, out=study / "results", bundle=OLD_BUNDLE)
        check_whole(study / "results", ["missing.jpg"])  # format 1 had dropped that failed row
    assert (study / "results/a_vessels.png").stat().st_mtime_ns == written
    with pytest.raises(InputError, match=r"other weights; .* give the bundle"):
        segment(study / "screening", out=study / "results")
    check_whole(study / "results", ["missing.jpg"])


@pytest.mark.parametrize("has_backup", [False, True])
def test_its_table_can_be_corrected(study, has_backup):
    if has_backup:
        shutil.copy(study / "clinic/cohort.csv", study / "clinic/backup.csv")
    (study / "clinic/cohort.csv").write_text("path,subject,um_per_px\na.jpg,001,40\nb.jpg,002,\n")
    segment(study / "clinic/cohort.csv", out=study / "results", bundle=OLD_BUNDLE)
    assert len(read_rows(study / "results/results.csv")) == 5
    assert not any(b"Example" in data for data in snapshot(study / "results").values())


def test_a_row_that_format_1_had_dropped_does_not_come_back(study):
    (study / "clinic/c.jpg").unlink()
    table = study / "results/results.csv"
    table.write_text("".join(line for line in table.read_text().splitlines(True) if not line.startswith("c.jpg")))
    cli.report(str(study / "results"))
    assert "c.jpg" not in table.read_text() and (study / "results/c_vessels.png").exists()
    assert not any(b"Cy Example" in data for data in snapshot(study / "results").values())


def test_a_wrong_row_of_format_1_is_put_right(study):
    shutil.copy(study / "screening/left/d.jpg", study / "clinic/a.jpg")
    segment(study / "clinic/cohort.csv", out=study / "results", bundle=OLD_BUNDLE)
    row = next(row for row in read_rows(study / "results/results.csv") if row["subject"] == "001")
    assert (
        dice(load_mask(study / "results" / row["mask"]), load_mask(FROZEN / "study/results/left/d_vessels.png")) > 0.99
    )


def test_a_kill_at_any_step_of_the_migration_loses_nothing(tmp_path):
    for steps in count():
        results = shutil.copytree(FROZEN / "study/results", tmp_path / str(steps))
        with suppress(Killed), killed_after(steps), Store.open(results) as store:
            store.publish()
            break
        cli.measure(str(results / "b_vessels.png"), out=str(results))
        check_whole(results)
    assert steps > 8


def test_reading_one_changes_nothing(study):
    before = snapshot(study / "results")
    assert cli.measure(str(study / "results"), out=str(study / "measured")).statuses.total() == 6
    assert (
        cli.evaluate(str(study / "results"), str(study / "labelled"), out=str(study / "scores")).summary["images"] == 3
    )
    assert snapshot(study / "results") == before


@pytest.mark.parametrize("folder", ["results", "measured"])
def test_its_report(study, folder):
    cli.report(str(study / folder))
    assert "a1c9cdce4ea6" in (study / folder / "report.html").read_text()


def test_a_trained_bundle_gives_its_mask_through_every_door(tmp_path):
    study = shutil.copytree(FROZEN / "study", tmp_path / "study")
    bundle, expected = study / "bundle", load_mask(study / "own_results/a_vessels.png")
    assert dice(retina_monai.segment(study / "clinic/a.jpg", bundle=bundle).mask, expected) > 0.999
    assert segment(study / "clinic", out=study / "own_results", bundle=str(bundle)).statuses.total() == 3
    words = [
        "run",
        "inference",
        "--config_file",
        bundle / "configs/inference.json",
        "--dataset_dir",
        study / "clinic/a.jpg",
    ]
    done = run(COMMAND[0], "-m", "monai.bundle", *words, "--output_dir", study / "new")
    assert done.returncode == 0, done.stderr
    assert dice(load_mask(study / "new/a_vessels.png"), expected) > 0.999
    assert snapshot(bundle) == snapshot(FROZEN / "study/bundle")


def test_a_checkpoint_resumes_into_a_bundle_of_today(tmp_path, caplog):
    study = shutil.copytree(FROZEN / "study", tmp_path / "study")
    assert torch.load(study / "interrupted/training/checkpoint.pt")["state"]["budget"]["steps"] == 10
    with caplog.at_level("INFO", "retina_monai"):
        cli.train(str(study / "labelled"), out=str(study / "interrupted"), bundle=str(study / "bundle"), max_steps="20")
    assert "Resuming at step 10" in caplog.text
    assert not any(b"engines" in data for data in snapshot(study / "interrupted/configs").values())
    assert np.any(retina_monai.segment(study / "clinic/a.jpg", bundle=study / "interrupted").mask)


@pytest.mark.parametrize("bundle", ["msr_gan", "mranet"])
def test_checkpoints_of_the_shipped_bundles_still_match_their_configs(bundle):
    old = json.loads((FROZEN / f"configs/{bundle}_train.json").read_text())
    assert format1.upgraded(old) == json.loads((SHIPPED / bundle / "configs/train.json").read_text())
