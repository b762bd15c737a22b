"""`measure` on arteries, veins and discs from other tools."""

import numpy as np
import pytest

from retina_monai.datasets.eye_masks import layers_of
from retina_monai.io.artery_vein import ArteryVein
from retina_monai.measure import knudtson
from retina_monai.workflows.measure import measure_masks
from tests.measure import eyes
from tests.phantoms import read_rows, save

ARTERIES, VEINS = eyes.spokes(eyes.ARTERIES, 3), eyes.spokes(eyes.VEINS, 28)
CRAE = knudtson(eyes.ARTERIES[:6], 0.88)


@pytest.fixture(scope="module")
def pictures():
    """The masks are drawn a quarter too wide."""
    masks = eyes.layers(*([(corners, 1.25 * width) for corners, width in kind] for kind in (ARTERIES, VEINS)))
    coloured = np.dstack([masks["arteries"], np.zeros_like(masks["disc"]), masks["veins"]]).astype(np.uint8) * 255
    photograph = eyes.render(ARTERIES + VEINS, blur=1, reflex=0.2) * eyes.field().mask(coloured.shape)[..., None]
    return masks | {"vessels": masks["arteries"] | masks["veins"], "av": coloured, "photograph": photograph}


def measure(folder, pictures, files, images=None):
    for name, picture in files.items():
        save(folder / name, pictures[picture])
    return read_rows(measure_masks([folder], folder / "out", images=images, um_per_px=None).table)


@pytest.mark.parametrize(
    "files",
    [
        {f"a_{layer}.png": layer for layer in ("vessels", "arteries", "veins", "disc")},
        {f"A_{layer}.tif": layer for layer in ("arteries", "veins", "disc")},
        {"a_av.png": "av", "a_disc.png": "disc"},
        {"a.png": "av", "a_disc.png": "disc"},
    ],
)
def test_an_eyes_files_make_one_row_with_the_masks_own_widths(tmp_path, pictures, files):
    (row,) = measure(tmp_path, pictures, files)
    assert (row["input"], row["status"], row["width_method"]) == (next(iter(files)), "ok", "mask")
    assert [float(row["crae_px"]), float(row["disc_diameter_px"])] == pytest.approx([1.25 * CRAE, eyes.DISC], rel=0.01)
    kinds = [segment["kind"] for segment in read_rows(tmp_path / "out/segments.csv")]
    assert (kinds.count("artery"), kinds.count("vein")) == (7, 7)


@pytest.mark.parametrize(
    "files",
    [
        {"a.png": "photograph", "a_arteries.png": "arteries", "a_veins.png": "veins", "a_disc.png": "disc"},
        {"images/a.png": "photograph", "av/a.png": "av", "disc/a.png": "disc"},
    ],
)
def test_with_the_photograph_the_widths_are_its_own(tmp_path, pictures, files):
    (row,) = measure(tmp_path, pictures, files, images=tmp_path)
    assert (row["photograph"], row["width_method"]) == (f"../{next(iter(files))}", "photograph")
    assert float(row["crae_px"]) == pytest.approx(CRAE, rel=0.05)


def test_a_layer_of_another_size_or_given_twice_fails_its_eye_alone(tmp_path, pictures):
    files = {"a_arteries.png": "arteries", "a_disc.png": "small", "c_disc.png": "vessels"}
    files |= {"b_arteries.png": "arteries", "b_veins.png": "veins", "b_veins.tif": "veins"}
    a, b, c = measure(tmp_path, pictures | {"small": pictures["disc"][::2, ::2]}, files)
    assert (a["status"], b["status"], c["status"]) == ("failed", "failed", "ok")
    assert "a_disc.png" in a["message"] and "more than one" in b["message"]


def test_a_crossing_is_of_both_kinds_and_an_unknown_vessel_of_neither():
    artery, vein, unknown = (
        eyes.draw([(eyes.ray(degrees, -2, 2) + shift, 9)]) for degrees, shift in ((0, 0), (90, 0), (90, 99))
    )
    crossing, unknown = artery & vein, unknown & ~artery
    layers = layers_of(ArteryVein(artery & ~crossing, vein & ~crossing, crossing | unknown))
    assert np.array_equal(layers["arteries"], artery) and np.array_equal(layers["veins"], vein)
    assert np.array_equal(layers["vessels"], artery | vein | unknown)
