"""`segment --anatomy`, on a real right eye."""

import json
import shutil

import numpy as np
import pytest
import skimage.data

import retina_monai
from retina_monai import cli
from retina_monai.errors import InputError
from retina_monai.io.labels import read_mask
from tests.commands import bundle_command, segment
from tests.phantoms import disc, load_mask, read_rows, save

LAYERS = ("vessels", "arteries", "veins", "disc")
LEFT_EYE = np.ascontiguousarray(skimage.data.retina()[::2, ::2])  # its disc is at about (110, 325)


@pytest.fixture(scope="module")
def segmented(tmp_path_factory):
    root = tmp_path_factory.mktemp("anatomy")
    save(root / "eye.png", LEFT_EYE)
    (root / "cohort.csv").write_text("path,eye\neye.png,OS\n")
    segment(root / "cohort.csv", out=root / "out", anatomy=True, measure=True, overlay=True)
    return root


@pytest.fixture
def study(segmented, tmp_path):
    root = shutil.copytree(segmented, tmp_path / "study")
    segment(root / "cohort.csv", out=root / "out", anatomy=True)
    return root


def masks(out):
    return {layer: load_mask(out / f"eye_{layer}.png") for layer in LAYERS}


def row(out):
    return read_rows(out / "results.csv")[0]


def test_every_interface_gives_the_same_layers_and_figures(segmented, tmp_path):
    done = bundle_command("anatomy", "inference", "--dataset_dir", segmented / "eye.png", "--output_dir", tmp_path)
    assert done.returncode == 0, done.stderr
    result, written, cells = (
        retina_monai.segment(LEFT_EYE, anatomy=True),
        masks(segmented / "out"),
        row(segmented / "out"),
    )
    for layer, mask in zip(LAYERS, (result.mask, result.arteries, result.veins, result.disc), strict=True):
        assert np.array_equal(mask, written[layer]) and np.array_equal(mask, masks(tmp_path)[layer])
    assert np.array_equal(result.arteries | result.veins, retina_monai.segment(LEFT_EYE).mask)
    assert result.fovea == pytest.approx((float(cells["fovea_x_px"]), float(cells["fovea_y_px"])), abs=0.06)
    assert result.landmarks["eye_found"] == cells["eye_found"] == "L"
    assert result.disc[325, 110] and cells["status"] == "ok"
    assert result.measure().values["vein_vessel_density"] == pytest.approx(
        float(cells["vein_vessel_density"]), rel=1e-5
    )
    assert {segment["kind"] for segment in read_rows(segmented / "out/segments.csv")} == {"artery", "vein"}


def test_it_is_added_later_beside_any_vessel_bundle_and_in_any_format(segmented, tmp_path):
    segment(segmented / "eye.png", out=tmp_path, bundle="msr_gan")
    written = (tmp_path / "eye_vessels.png").stat().st_mtime_ns
    segment(segmented / "eye.png", out=tmp_path, bundle="msr_gan", anatomy=True, format="nrrd")
    arteries, veins = (read_mask(tmp_path / f"eye_{layer}.nrrd") for layer in ("arteries", "veins"))
    assert np.array_equal(arteries | veins, load_mask(tmp_path / "eye_vessels.png"))
    assert (tmp_path / "eye_vessels.png").stat().st_mtime_ns == written
    assert [maker["bundle"] for maker in json.loads((tmp_path / "run.json").read_text())["made_by"]] == [
        "msr_gan",
        "anatomy",
    ]
    with pytest.raises(InputError, match="not an anatomy bundle"):
        segment(segmented / "eye.png", out=tmp_path, anatomy_bundle="msr_gan")


@pytest.mark.parametrize("anatomy", [True, False])
def test_arteries_and_veins_divide_a_corrected_mask(study, anatomy):
    out, before = study / "out", row(study / "out")
    corrected = masks(out)["vessels"]
    corrected[:300], corrected[500:504, 300:400] = False, True
    save(out / "eye_vessels.png", corrected)
    segment(study / "cohort.csv", out=out, anatomy=anatomy)
    assert np.array_equal(masks(out)["arteries"] | masks(out)["veins"], corrected)
    assert float(row(out)["vein_length_px"]) < float(before["vein_length_px"])
    assert row(out)["edited"] == "vessels"
    assert min(float(segment["end_y_px"]) for segment in read_rows(out / "segments.csv")) > 290


def test_the_landmarks_follow_a_corrected_disc_without_the_model(study):
    out = study / "out"
    overlay = (out / "eye_overlay.jpg").read_bytes()
    save(out / "eye_disc.png", disc(LEFT_EYE.shape[:2], (330, 560), 40))
    cli.measure(str(out), out=str(out))
    assert [float(row(out)[f"disc_{name}_px"]) for name in ("x", "y", "diameter")] == pytest.approx(
        [560, 330, 80], abs=1
    )
    assert (row(out)["eye_found"], row(out)["edited"]) == ("R", "disc")
    assert (out / "eye_overlay.jpg").read_bytes() != overlay


def test_a_stated_eye_that_is_not_the_one_found_is_flagged_until_it_is_put_right(study):
    for eye, status in (("OD", "flagged"), ("left", "ok")):
        (study / "cohort.csv").write_text(f"path,eye\neye.png,{eye}\n")
        segment(study / "cohort.csv", out=study / "out")
        assert (row(study / "out")["status"], "wrong_eye" in row(study / "out")["flags"]) == (status, eye == "OD")


def test_a_deleted_layer_empties_its_columns_until_the_model_makes_it_again(study):
    out, before = study / "out", row(study / "out")
    (out / "eye_disc.png").unlink()
    segment(study / "cohort.csv", out=out)
    assert not row(out).get("disc_x_px") and not row(out).get("crae_px") and row(out)["vein_length_px"]
    segment(study / "cohort.csv", out=out, anatomy=True)
    assert row(out) == before


def test_a_grey_photograph_is_flagged():
    assert "grey" in retina_monai.segment(LEFT_EYE[..., 1], anatomy=True).quality.flags
