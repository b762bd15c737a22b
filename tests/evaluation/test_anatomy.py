import numpy as np
import pytest

from retina_monai.errors import InputError
from retina_monai.evaluation import evaluate
from tests.evaluation.folders import SHAPE, eye
from tests.phantoms import dice, disc, read_rows, save

DISC = disc(SHAPE, (80, 50), 12)


def line(row, start=30, end=150):
    mask = np.zeros(SHAPE, bool)
    mask[row, start:end] = True
    return mask


def coloured(arteries, veins, unknown):
    return np.dstack([arteries, unknown, veins]).astype(np.uint8) * 255


@pytest.fixture
def data(tmp_path):
    for seed, name in enumerate("abcd"):
        save(tmp_path / f"data/{name}.png", eye(seed)[0])
    save(tmp_path / "data/av.png", coloured(line(60), line(100), line(120)))
    save(tmp_path / "data/disc.png", DISC)
    rows = ["path,artery_vein,disc,fovea_x,fovea_y,eye", "a.png,av.png", "b.png,,disc.png,,,OS"]
    (tmp_path / "data/t.csv").write_text("\n".join([*rows, "c.png,,,100,80,R", "d.png,,,100,80,left"]))
    return tmp_path / "data/t.csv"


def another_tool(folder, shift=4):
    """It takes a quarter of the artery for a vein, misses half of the vein, and loses one fovea."""
    save(folder / "a_arteries.png", line(60, end=120) | line(120))
    save(folder / "a_veins.png", line(60, start=120) | line(100, end=90))
    save(folder / "b_disc.png", np.roll(DISC, shift, 1))
    (folder / "results.csv").write_text("input,fovea_x_px,fovea_y_px,eye_found\nb.png,,,L\nc.png,109,80,L\nd.png,,,\n")
    return folder


def test_each_figure_is_over_the_images_that_have_its_label(tmp_path, data):
    result = evaluate(another_tool(tmp_path / "theirs"), data, tmp_path / "out")
    expected = {
        "artery_dice": 2 * 90 / (120 + 90),
        "vein_dice": 2 * 60 / (120 + 90),
        "av_accuracy": 150 / 180,
        "av_found": 180 / 240,
        "disc_dice": dice(DISC, np.roll(DISC, 4, 1)),
        "fovea_error": (5 + 20) / 2,
        "fovea_found": 1 / 2,
        "eye_right": 1 / 3,
        "eye_wrong": 1 / 3,
    }
    anatomy = result.summary["anatomy"]
    assert {name: anatomy[name] for name in anatomy["images_of"]} == pytest.approx(expected)
    assert (anatomy["images"], result.summary["images"], result.summary["fov"]) == (4, 0, None)
    assert [row["fovea_error"] for row in read_rows(tmp_path / "out/images.csv")] == ["", "", "5", "20"]
    assert "0.8571" in str(result) and "0.8571" in result.page.read_text()


def test_vessels_are_scored_beside_it_and_two_tools_are_compared(tmp_path, data):
    for name, shift in (("ours", 0), ("theirs", 6)):
        save(another_tool(tmp_path / name, shift) / "a_vessels.png", line(60) | line(100) | line(120))
    result = evaluate(tmp_path / "ours", data, tmp_path / "out", against=tmp_path / "theirs")
    assert (result.summary["images"], result.summary["fov"]["dice"]) == (1, 1)
    test = result.summary["anatomy"]["paired_test"]["disc_dice"]["over_images"]
    assert test["mean_difference"] == pytest.approx(1 - dice(DISC, np.roll(DISC, 6, 1)))
    first = read_rows(tmp_path / "out/images.csv")[0]
    assert (first["dice"], first["av_found"], first["against_av_found"]) == ("1", "0.75", "0.75")


def test_discs_alone_are_scored_against_masks_and_centres(tmp_path):
    for seed, name in enumerate("ab"):
        save(tmp_path / f"data/images/{name}.png", eye(seed)[0])
    save(tmp_path / "data/disc/a.png", DISC)
    (tmp_path / "data/points.csv").write_text("path,disc_x,disc_y\nb.png,68,80\n")
    save(tmp_path / "theirs/a_disc.png", DISC)
    with pytest.raises(InputError, match=r"no prediction for 1 of 2 images: images/b\.png"):
        evaluate(tmp_path / "theirs", tmp_path / "data", tmp_path / "out")
    save(tmp_path / "theirs/b_disc.png", DISC)
    anatomy = evaluate(tmp_path / "theirs", tmp_path / "data", tmp_path / "out").summary["anatomy"]
    assert (anatomy["disc_dice"], anatomy["disc_error"]) == (1, pytest.approx(10, abs=0.3))
