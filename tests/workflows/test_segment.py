import errno
import json
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import torch

import retina_monai
from retina_monai.bundle.locate import SHIPPED
from retina_monai.bundle.workflow import run_config
from retina_monai.errors import InputError
from retina_monai.io.labels import read_mask
from tests.commands import COMMAND, TORCHRUN, run, segment, snapshot
from tests.phantoms import load_mask, phantom, read_rows, save


@pytest.fixture
def eyes(tmp_path):
    for seed in range(3):
        save(tmp_path / f"eyes/{seed}.png", phantom(seed)[0])
    return tmp_path / "eyes"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def results(folder):
    return {name: data for name, data in snapshot(folder).items() if not name.startswith(("records/", "."))}


def written(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("*_vessels.png")}


def test_inputs_that_would_share_a_name_each_get_their_own_mask(tmp_path, out):
    files = [save(tmp_path / name, phantom(seed)[0]) for seed, name in enumerate(["a/x.png", "a/X.bmp", "b/x.png"])]
    segment(tmp_path / "a", tmp_path / "b", out=out)
    masks = {Path(row["input"]): row["mask"] for row in read_rows(out / "results.csv")}
    assert len({name.casefold() for name in masks.values()}) == 3
    assert all(np.array_equal(load_mask(out / masks[file]), retina_monai.segment(file).mask) for file in files)


def test_results_beside_the_photographs_replace_nothing_and_are_not_read_back(eyes):
    mine = save(eyes / "0_vessels.png", phantom(9)[0]).read_bytes()
    for _ in range(2):
        segment(eyes, out=eyes, overlay=True, probability=True)
        assert [row["input"] for row in read_rows(eyes / "results.csv")] == ["0.png", "0_vessels.png", "1.png", "2.png"]
    assert (eyes / "0_vessels.png").read_bytes() == mine


def test_a_rerun_does_only_what_is_missing_or_changed(eyes, out):
    segment(eyes, out=out, overlay=True)
    before = written(out)
    (out / "1_vessels.png").unlink()
    save(eyes / "2.png", phantom(7)[0])
    segment(eyes, out=out)
    assert [name for name in sorted(before) if written(out)[name] != before[name]] == ["1_vessels.png", "2_vessels.png"]
    assert np.array_equal(load_mask(out / "2_vessels.png"), retina_monai.segment(eyes / "2.png").mask)
    assert sorted(path.name for path in out.glob("*_overlay.jpg")) == ["0_overlay.jpg", "1_overlay.jpg"]


def test_a_corrected_mask_is_never_lost(eyes):
    segment(eyes, out=eyes)
    corrected = save(eyes / "1_vessels.png", phantom(1)[1]).read_bytes()
    segment(eyes, out=eyes)
    assert (eyes / "1_vessels.png").read_bytes() == corrected
    for options in ({"overlay": True}, {"probability": True}, {"um_per_px": "30"}, {"fov_diameter_px": "400"}):
        segment(eyes, out=eyes, **options)
        assert [row["edited"] for row in read_rows(eyes / "results.csv")] == ["", "vessels", ""]
        assert (eyes / "1_vessels.png").read_bytes() == corrected
    segment(eyes, out=eyes, format="nrrd")
    assert np.array_equal(read_mask(eyes / read_rows(eyes / "results.csv")[1]["mask"]), phantom(1)[1])


def test_a_moved_cohort_keeps_its_names(eyes, out, tmp_path):
    segment(eyes, out=out)
    before = results(out)
    segment(eyes.rename(tmp_path / "moved"), out=out)
    assert results(out) == before


def test_another_cohort_joins_the_table_without_replacing_a_mask(eyes, out, tmp_path):
    segment(eyes, out=out)
    first = (out / "0_vessels.png").read_bytes()
    segment(save(tmp_path / "more/0.png", phantom(5)[0]), out=out)
    assert (out / "0_vessels.png").read_bytes() == first
    assert len({row["mask"] for row in read_rows(out / "results.csv")}) == 4


def test_another_model_is_refused_and_nothing_changes(eyes, out):
    segment(eyes, out=out)
    before = snapshot(out)
    with pytest.raises(InputError, match="other weights"):
        segment(eyes, out=out, bundle="msr_gan")
    with pytest.raises(InputError, match="another threshold"):
        run_config(SHIPPED / "vessel_lite", "inference", {"dataset_dir": eyes, "output_dir": out, "threshold": 0.9})
    assert snapshot(out) == before


@pytest.mark.parametrize(
    "spelling",
    [
        {"working_diameter": 1024.0},
        {"working_diameter": "$2 * 512"},
        {"normalise": {"_target_": "retina_monai.transforms.intensity.LocalZScored", "keys": ["image"], "sigma": 40.0}},
        {"exported": False},
    ],
)
def test_a_model_is_known_by_what_it_computes(eyes, out, spelling):
    segment(eyes / "0.png", out=out)
    run_config(
        SHIPPED / "vessel_lite", "inference", {"dataset_dir": eyes, "output_dir": out, "device": "cpu", **spelling}
    )
    assert len(read_rows(out / "results.csv")) == 3
    with pytest.raises(InputError, match="another config"):
        run_config(
            SHIPPED / "vessel_lite", "inference", {"dataset_dir": eyes, "output_dir": out, "working_diameter": 1000}
        )


def test_weights_that_were_saved_again_are_the_same_model(eyes, out, tmp_path):
    bundle = shutil.copytree(SHIPPED / "vessel_lite", tmp_path / "mine")
    torch.save(dict(reversed(torch.load(bundle / "models/model.pt").items())), bundle / "models/model.pt")
    segment(eyes / "0.png", out=out)
    assert segment(eyes, out=out, bundle=str(bundle)).exit_status == 0


def test_each_mask_keeps_the_engine_that_made_it(eyes, out):
    segment(eyes / "0.png", out=out, device="cpu")
    options = {"dataset_dir": eyes, "output_dir": out, "device": "cpu", "exported": False, "overlay": True}
    run_config(SHIPPED / "vessel_lite", "inference", options)
    assert ["pytorch" in row["made_by"] for row in read_rows(out / "results.csv")] == [False, True, True]
    makers = json.loads((out / "run.json").read_text())["made_by"]
    assert [(maker["engine"], maker["images"]) for maker in makers] == [("onnxruntime", 1), ("pytorch", 2)]


def test_a_strangers_table_is_not_replaced(eyes):
    (eyes / "results.csv").write_text("path\n0.png\n")
    with pytest.raises(InputError, match="would be replaced"):
        segment(eyes / "results.csv", out=eyes)


def test_a_cohort_tables_rows_and_columns_all_come_through(eyes, out):
    shutil.copy(eyes / "0.png", eyes / "=copy.png")
    lines = [
        "path,id,status,um_per_px,note",
        "0.png,007,case,30,=1+1",
        "gone.png,008,control,,",
        "=copy.png,009,,,-2.5",
    ]
    (eyes / "cohort.csv").write_text("\n".join([*lines, "0.png,010,,0.03,"]))
    assert segment(eyes / "cohort.csv", out=out, measure=True).exit_status == 1
    first, gone, copy, again = read_rows(out / "results.csv")
    assert (first["id"], first["cohort_status"], first["note"], first["um_per_px_source"]) == (
        "007",
        "case",
        "'=1+1",
        "table",
    )
    assert float(first["mean_width_um"]) == pytest.approx(30 * float(first["mean_width_px"]), rel=1e-4)
    assert (gone["status"], gone["id"], gone["mask"]) == ("failed", "008", "")
    assert (copy["duplicate_of"], copy["mask"], copy["note"], copy["mean_width_um"]) == (
        "0.png",
        "./=copy_vessels.png",
        "-2.5",
        "",
    )
    assert (again["status"], again["mean_width_um"]) == ("flagged", "")


def test_a_full_disk_stops_the_run_and_the_same_command_finishes_it(eyes, out, tmp_path, monkeypatch):
    segment(eyes, out=tmp_path / "unbroken")
    write = Path.write_bytes

    def write_until_full(path, data):
        if data == (tmp_path / "unbroken/2_vessels.png").read_bytes():
            write(path, data[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_until_full)
        with pytest.raises(OSError, match="No space"):
            segment(eyes, out=out)
    assert not (out / "2_vessels.png").exists()
    segment(eyes, out=out)
    assert results(out) == results(tmp_path / "unbroken")


def test_a_killed_run_and_two_processes_end_as_an_unbroken_run_does(eyes, tmp_path):
    for seed in range(3, 40):
        save(eyes / f"{seed}.png", phantom(seed)[0])
    segment(eyes, out=tmp_path / "unbroken")
    with subprocess.Popen([*COMMAND, "segment", eyes, "--out", tmp_path / "killed"]) as process:
        while process.poll() is None and not list(tmp_path.glob("killed/*_vessels.png")):
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "killed/results.csv").exists()
    segment(eyes, out=tmp_path / "killed")
    shared = run(*TORCHRUN, "-m", "retina_monai", "segment", eyes, "--out", tmp_path / "shared")
    assert shared.returncode == 0, shared.stderr
    assert results(tmp_path / "killed") == results(tmp_path / "shared") == results(tmp_path / "unbroken")
