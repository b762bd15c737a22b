"""Squashed photographs, pairs and wide fields, through the commands."""

import shutil

import cv2
import numpy as np
import pytest
import skimage.data
from pydicom import uid

import retina_monai
from retina_monai import cli
from retina_monai.measure import measure_vessels
from tests.commands import segment
from tests.io.samples import dicom
from tests.phantoms import dice, load_mask, phantom, read_rows, save
from tests.review.clinic import reviewed

EYE = cv2.resize(skimage.data.retina(), (800, 800), interpolation=cv2.INTER_AREA)
WIDE = cv2.resize(EYE, (1120, 800), interpolation=cv2.INTER_CUBIC)


def rows_of(out):
    return {row["input"].rpartition("/")[2].partition(".")[0]: row for row in read_rows(out / "results.csv")}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("fields")
    for name, image in {"round": EYE, "wide": WIDE, "pair": np.hstack([EYE, EYE[:, ::-1]])}.items():
        save(root / f"in/{name}.png", image, compress_level=1)
    segment(root / "in", out=root / "out", anatomy=True, measure=True, overlay=True)
    return root


def test_a_stretched_eye_has_the_round_ones_figures_on_its_own_pixels(root):
    before, after = map(rows_of(root / "out").get, ("round", "wide"))
    assert (before["status"], after["status"], float(before["fov_aspect"])) == ("ok", "ok", 1)
    assert "shape was restored" in after["message"]
    factors = dict.fromkeys(["vessel_density", "large_vessel_width_fov", "length_fov", "disc_y_px", "fovea_y_px"], 1)
    factors |= dict.fromkeys(["fov_aspect", "fov_diameter_px", "disc_diameter_px", "disc_x_px", "fovea_x_px"], 1.4)
    assert {name: float(after[name]) / float(before[name]) for name in factors} == pytest.approx(factors, rel=0.04)
    for layer in ("vessels", "disc"):
        expected = cv2.resize(load_mask(root / f"out/round_{layer}.png") * np.uint8(255), (1120, 800)) > 127
        assert dice(load_mask(root / f"out/wide_{layer}.png"), expected) > 0.88
    ends = [row for row in read_rows(root / "out/segments.csv") if row["input"] == after["input"]]
    near = cv2.dilate(load_mask(root / "out/wide_vessels.png").view(np.uint8), np.ones((5, 5), np.uint8))
    assert np.mean([near[int(float(row["end_y_px"])), int(float(row["end_x_px"]))] for row in ends]) > 0.95


def test_every_interface_measures_an_oval_alike(root, tmp_path):
    row, result = rows_of(root / "out")["wide"], retina_monai.segment(WIDE)
    save(tmp_path / "masks/wide.png", result.mask)
    cli.measure(str(tmp_path / "masks"), out=str(tmp_path / "out"), images=str(root / "in"))
    for values in (result.measure().values, measure_vessels(result.mask, fov=result.fov).values):
        assert values["length_px"] == pytest.approx(float(row["length_px"]), rel=1e-4)
    assert rows_of(tmp_path / "out")["wide"]["length_px"] == row["length_px"]


def test_one_scale_for_an_oval_is_flagged(root, tmp_path):
    cli.measure(str(root / "out"), out=str(tmp_path), um_per_px="12")
    assert [rows_of(tmp_path)[name]["flags"] for name in ("round", "wide")] == ["", "uncertain_scale"]


def test_two_eyes_fail_with_the_reason(root):
    row = rows_of(root / "out")["pair"]
    assert row["status"] == "failed" and "two eyes" in row["message"] and not row["mask"]


def test_a_dicom_header_gives_the_angle_and_the_pixels_shape(tmp_path):
    eye = phantom()[0]
    tall = cv2.resize(eye, None, fx=1, fy=1.25)
    files = {
        "usual": dicom(eye, HorizontalFieldOfView=45),
        "angle": dicom(eye, HorizontalFieldOfView=133),
        "class": dicom(eye, SOPClassUID=uid.WideFieldOphthalmicPhotographyStereographicProjectionImageStorage),
        "spacing": dicom(tall, PixelSpacing=[0.028, 0.035]),
        "crop": dicom(tall[130:370, 140:340], PixelAspectRatio=[4, 5]),
        "stale": dicom(tall, PixelSpacing=[0.035, 0.035]),
    }
    for name, content in files.items():
        (tmp_path / f"{name}.dcm").write_bytes(content)
    segment(*tmp_path.glob("*.dcm"), out=tmp_path / "out", measure=True)
    rows = rows_of(tmp_path / "out")
    assert [float(rows[name]["fov_degrees"]) for name in ("usual", "angle")] == [45, 133]
    assert {name for name, row in rows.items() if "DICOM" in row["message"]} == {"angle", "class"}
    assert rows["angle"]["status"] == rows["class"]["status"] == "flagged"
    assert rows["spacing"]["fov_aspect"] == rows["crop"]["fov_aspect"] == "0.8"
    assert float(rows["spacing"]["um_per_px"]) == 28 and "scale" not in rows["spacing"]["flags"]
    assert not rows["stale"]["um_per_px"] and "gives no scale" in rows["stale"]["message"]


def test_review_draws_and_moves_an_ovals_disc_in_its_shape(root, tmp_path):
    out = shutil.copytree(root / "out", tmp_path / "out")
    number = list(rows_of(out)).index("wide") + 1
    with reviewed(out) as page:
        near = cv2.dilate(load_mask(out / "wide_vessels.png").view(np.uint8), np.ones((5, 5), np.uint8))
        x, y = np.concatenate([one["points"] for one in page.segments(number)]).astype(int).T
        assert near[y, x].mean() > 0.95
        cells = page.do("disc", number, to={"x": 400, "y": 300, "diameter": 140})
    assert [float(cells[f"disc_{name}_px"]) for name in ("x", "y", "diameter")] == pytest.approx([400, 300, 140], abs=1)
    assert load_mask(out / "wide_disc.png").sum() == pytest.approx(np.pi * 70**2 / 1.4, rel=0.02)
