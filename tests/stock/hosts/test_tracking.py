"""`tracking=`, into MLflow's local database in the output folder."""

import json
import os
import shutil
import sys

import pytest
from monai.bundle import run

from tests import commands
from tests.phantoms import read_rows
from tests.stock.bundles import FORMAT_2, data_for, every_bundle, record, small

mlflow = pytest.importorskip("mlflow", reason="needs the environment of tests/stock/install.sh")


@pytest.fixture(autouse=True, scope="module")
def only_local():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """The bundle command's, in its output folder. Other runs share it, as making a database takes seconds."""
    folder = tmp_path_factory.mktemp("command")
    words = ["--config_file", small("vessel_lite", folder) / "configs/train.json", "--tracking", "mlflow"]
    words += ["--dataset_dir", data_for("vessel_lite", folder / "data"), "--output_dir", "out", "--run_name", "command"]
    done = commands.run(sys.executable, "-m", "monai.bundle", "run", *words, cwd=folder)
    assert done.returncode == 0, done.stderr
    return f"sqlite:///{folder}/out/mlruns.db"


def logged(uri, name):
    client = mlflow.MlflowClient(uri)
    runs = client.search_runs(client.get_experiment_by_name("monai_experiment").experiment_id)
    [found] = [one for one in runs if one.info.run_name == name]
    assert found.info.status == "FINISHED"
    assert [file.path[:7] for file in client.list_artifacts(found.info.run_id)] == ["config_"]
    return found.data.metrics


def tracked(bundle, config, data, out, store, **overrides):
    paths = {"dataset_dir": str(data), "output_dir": str(out), "tracking_uri": store, "run_name": str(out)}
    run(config_file=str(bundle / f"configs/{config}.json"), tracking="mlflow", device="cpu", **paths, **overrides)
    return logged(store, str(out))


@every_bundle
def test_training_logs_its_loss_and_its_dice(name, store, tmp_path):
    data, out = data_for(name, tmp_path / "data"), tmp_path / "out"
    figures = tracked(small(name, tmp_path), "train", data, out, store, from_scratch=True)
    assert figures["train_loss"] > 0
    assert figures["dice"] == pytest.approx(record(out)["training"]["validation_dice"])


@pytest.mark.parametrize("name", ["vessel_lite", "anatomy", "old"])
def test_inference_and_evaluation_log_their_figures(name, store, tmp_path):
    bundle = shutil.copytree(FORMAT_2 / "bundle", tmp_path / name) if name == "old" else small(name, tmp_path)
    data, beside = data_for(name, tmp_path / "data"), {}
    if name == "anatomy":
        beside = {"vessel_bundle": str(tmp_path / "beside/vessel_lite")}
    counts = tracked(bundle, "inference", data, tmp_path / "results", store, **beside)
    statuses = [row["status"] for row in read_rows(tmp_path / "results/results.csv")]
    assert counts == {status: statuses.count(status) for status in ("ok", "flagged", "failed")}
    figures = tracked(bundle, "evaluate", data, tmp_path / "scores", store, **beside)
    summary = json.loads((tmp_path / "scores/summary.json").read_text())
    section, figure = ("anatomy", "artery_dice") if beside else ("fov", "dice")
    assert figures[f"{section}/{figure}"] == pytest.approx(summary[section][figure])


def test_the_bundle_command_tracks_into_its_output_folder(store):
    assert logged(store, "command")["train_loss"] > 0


def test_mlflows_telemetry_is_off_even_if_monai_imported_it_first(tmp_path):
    """MLflow also turns it off where it notices tests, so the environment is bare. Only a call would send anything."""
    ask = "print(mlflow.telemetry.utils.is_telemetry_disabled())"
    environment = {"HOME": str(tmp_path), "PYTHONPATH": os.getcwd(), "PATH": os.defpath}
    done = commands.run(sys.executable, "-c", f"import mlflow; {ask}; import retina_monai; {ask}", env=environment)
    assert done.stdout.split() == ["False", "True"], done.stderr
