"""The command, the bundle command and the Python call, on the shipped bundles."""

import json
import os
import sys

import numpy as np
import pytest
import skimage.data
import torch
from PIL import Image

import retina_monai
from retina_monai.bundle.locate import SHIPPED, vessel_bundles
from retina_monai.bundle.workflow import open_workflow, run_config
from retina_monai.errors import InputError
from tests.commands import COMMAND, bundle_command, run, segment, snapshot
from tests.phantoms import dice, labelled_folder, load_mask, phantom, read_rows, save

SAMPLE = np.ascontiguousarray(skimage.data.retina()[300:1100:2, ::2])  # cut at top and bottom


@pytest.mark.parametrize("bundle", vessel_bundles())
def test_every_interface_gives_the_same_mask_on_any_path(bundle, tmp_path):
    photograph, before = save(tmp_path / "scan#1/eye.png", SAMPLE), snapshot(SHIPPED / bundle)
    command = run(*COMMAND, "segment", "--overlay", "scan#1", "--out", "a,b", "--bundle", bundle, cwd=tmp_path)
    from_bundle = bundle_command(bundle, "inference", "--dataset_dir", "scan#1", "--output_dir=2024_01", cwd=tmp_path)
    assert (command.returncode, from_bundle.returncode) == (0, 0), command.stderr + from_bundle.stderr
    result = retina_monai.segment(photograph, bundle=bundle)
    assert np.array_equal(load_mask(tmp_path / "a,b/eye_vessels.png"), result.mask)
    assert np.array_equal(load_mask(tmp_path / "2024_01/eye_vessels.png"), result.mask)
    assert 0.05 < result.mask[result.fov].mean() < 0.2
    assert not result.mask[~result.fov].any()
    assert snapshot(SHIPPED / bundle) == before


@pytest.mark.parametrize("bundle", vessel_bundles())
def test_the_fast_path_gives_pytorchs_mask(bundle, tmp_path):
    photograph = save(tmp_path / "eye.png", SAMPLE)
    for engine in ("onnxruntime", "pytorch"):
        options = {"exported": engine == "onnxruntime", "device": "cpu", "output_dir": tmp_path / engine}
        run_config(SHIPPED / bundle, "inference", {"dataset_dir": photograph, **options})
        assert json.loads((tmp_path / engine / "run.json").read_text())["engine"] == engine
    same = dice(*(load_mask(tmp_path / engine / "eye_vessels.png") for engine in ("onnxruntime", "pytorch")))
    precision = json.loads((tmp_path / "onnxruntime/run.json").read_text())["precision"]
    assert precision == ("int8" if bundle == "vessel_lite" else "float32")
    assert same > {"float32": 0.999, "int8": 0.995}[precision]


@pytest.mark.parametrize("bundle", vessel_bundles())
def test_the_half_precision_of_a_gpu_gives_the_same_vessels(bundle):
    part = open_workflow(SHIPPED / bundle, "inference", {"device": "cpu", "exported": False}).parser.get_parsed_content
    patch = torch.as_tensor(part("preprocessing")({"image": SAMPLE})["image"][None, :, 192:320, 192:320]).float()
    network = part("network")
    full = network(patch)
    network.dtype, network.network = torch.float16, network.network.half()
    assert dice(full.numpy() > 0, network(patch).numpy() > 0) > 0.995


@pytest.mark.cuda
@pytest.mark.parametrize("bundle", vessel_bundles())
def test_cuda_gives_the_cpus_mask(bundle):
    assert dice(*(retina_monai.segment(SAMPLE, bundle=bundle, device=name).mask for name in ("cpu", "cuda"))) > 0.99


@pytest.mark.parametrize("bundle", vessel_bundles())
def test_evaluation_scores_drawn_vessels_well(bundle, tmp_path):
    data = labelled_folder(tmp_path / "data", 1)
    done = bundle_command(bundle, "evaluation", "--dataset_dir", data, "--output_dir", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "out/summary.json").read_text())["fov"]["dice"] > 0.75


def test_a_real_test_image_is_segmented_well(real_data):
    result = retina_monai.segment(real_data / "HRF/images/07_h.jpg")
    assert dice(result.mask, load_mask(real_data / "HRF/manual1/07_h.tif")) > 0.8


def test_arrays_of_any_depth_give_the_files_mask(tmp_path):
    expected = retina_monai.segment(save(tmp_path / "eye.png", SAMPLE)).mask
    for array in (SAMPLE, SAMPLE / 255, SAMPLE.astype(np.uint16) * 257, Image.fromarray(SAMPLE)):
        assert np.array_equal(retina_monai.segment(array).mask, expected)
    with pytest.raises(InputError, match="rows, columns"):
        retina_monai.segment(np.moveaxis(SAMPLE, -1, 0))


def test_a_crop_with_its_scale_gives_the_whole_photographs_vessels():
    whole, box = retina_monai.segment(SAMPLE), np.s_[60:340, 150:520]
    crop = retina_monai.segment(SAMPLE[box], fov_diameter_px=whole.field.diameter)
    assert dice(crop.mask, whole.mask[box]) > 0.9
    assert "no_rim" not in crop.quality.flags
    assert "no_rim" in retina_monai.segment(SAMPLE[box]).quality.flags


def test_the_probability_map_is_the_masks(tmp_path):
    segment(save(tmp_path / "eye.png", SAMPLE), out=tmp_path / "out", probability=True)
    written, result = np.asarray(Image.open(tmp_path / "out/eye_probability.png")), retina_monai.segment(SAMPLE)
    threshold = json.loads((tmp_path / "out/run.json").read_text())["model"]["threshold"]
    assert written / 65535 == pytest.approx(result.probability, abs=1e-4)
    assert np.array_equal(result.probability > threshold, result.mask)


def test_a_bad_file_gets_a_row_and_status_1(tmp_path):
    save(tmp_path / "in/good.png", phantom()[0])
    (tmp_path / "in/bad.jpg").write_text("<html>")
    done = bundle_command("vessel_lite", "inference", "--dataset_dir", tmp_path / "in", "--output_dir", tmp_path / "o")
    assert done.returncode == 1
    assert [(row["input"], row["status"] == "failed") for row in read_rows(tmp_path / "o/results.csv")] == [
        ("bad.jpg", True),
        ("good.png", False),
    ]


def test_a_misspelt_override_is_one_sentence(tmp_path):
    done = bundle_command("vessel_lite", "training", "--dataset_dri", "x", "--output_dir", tmp_path / "out")
    assert done.returncode == 2
    assert done.stderr.endswith("'dataset_dri' is not a setting of this config; did you mean 'dataset_dir'?\n")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("segment . --out o --overlya", "no option --overlya"),
        ("segment . --out", "--out needs a value"),
        ("segment .", "out"),
        ("segment . --out o --bundle nope", "nope is not a trained bundle"),
        ("segment nowhere --out o", "nowhere does not exist"),
        ("sgement .", "not one of the commands"),
    ],
)
def test_a_wrong_call_is_one_sentence_and_status_2(tmp_path, words, complaint):
    done = run(*COMMAND, *words.split(), cwd=tmp_path)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert complaint in done.stderr
    assert not list(tmp_path.iterdir())


def test_help_and_the_light_commands_import_no_torch():
    modules = "retina_monai.cli, retina_monai.evaluation, retina_monai.workflows.measure, retina_monai.report.cohort"
    assert run(sys.executable, "-c", f"import sys, {modules}; sys.exit('torch' in sys.modules)").returncode == 0
    done = run(*COMMAND, "segment", "--help")
    assert done.returncode == 0
    assert "--fov_diameter_px" in done.stdout + done.stderr


@pytest.mark.parametrize("start", [COMMAND[1:], ["-m", "monai.bundle"]], ids=["command", "bundle command"])
def test_telemetry_is_off_before_the_engine_loads(start, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "def watch(event, arguments):\n"
        "    if event == 'import' and 'onnxruntime_pybind11_state' in arguments[0]:\n"
        "        print('telemetry off:', os.environ.get('ORT_DISABLE_TELEMETRY'), flush=True)\n"
        "        os._exit(0)\n"
        "sys.addaudithook(watch)\n"
    )
    photograph, out = save(tmp_path / "eye.png", SAMPLE), tmp_path / "out"
    words = ["segment", photograph, "--out", out]
    if "monai.bundle" in start:
        config = SHIPPED / "vessel_lite/configs/inference.json"
        words = ["run", "--config_file", config, "--dataset_dir", photograph, "--output_dir", out]
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    done = run(sys.executable, *start, *words, env=environment | {"PYTHONPATH": str(tmp_path)})
    assert "telemetry off: 1" in done.stdout
