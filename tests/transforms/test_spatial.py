import numpy as np
import pytest
from monai.transforms import Compose

from retina_monai import transforms
from tests.phantoms import dice, phantom, save


@pytest.mark.parametrize("shape", [(300, 420), (1300, 1100)])
def test_any_size_comes_to_one_scale(shape):
    image = transforms.LoadPhotograph()(phantom(shape=shape)[0])
    assert transforms.CropFieldOfView(working_diameter=512)(image).shape == pytest.approx((3, 512, 512), abs=4)


def test_a_crop_takes_the_scale_that_it_is_given():
    crop = transforms.LoadPhotograph()(phantom()[0][120:280, 140:340])
    assert transforms.CropFieldOfView(working_diameter=760, fov_diameter_px=380)(crop).shape == (3, 320, 400)


@pytest.fixture
def item(tmp_path):
    photograph, vessels = phantom()
    steps = [
        transforms.LoadPhotographd(),
        transforms.FindFieldOfViewd(working_diameter=600),
        transforms.MixChannelsd("image"),
        transforms.CropFieldOfViewd("image"),
        transforms.LoadVesselLabeld(),
    ]
    return Compose(steps)({"image": photograph, "label": save(tmp_path / "label.png", vessels)})


def test_a_label_as_logits_comes_back_as_itself(item):
    restored = transforms.RestoreMaskd()(item | {"pred": item["label"] / np.float32(25) - 5.1})
    assert dice(restored["pred"][0], phantom()[1]) > 0.98


def test_a_patchs_label_lies_on_its_vessels(item):
    cut = transforms.RandPatchd(size=96, zoom=(0.7, 1.4)).set_random_state(0)
    patches = [cut(item) for _ in range(20)]
    image, label, fov = (np.stack([patch[key] for patch in patches]) for key in ("image", "label", "fov"))
    assert fov[:, 0, 48, 48].all()
    assert np.median(image[label > 0.9]) < 0.8 * np.median(image[(label == 0) & (fov > 0)])


def test_unturned_patches_lie_on_their_grid():
    columns = np.tile(np.arange(200, dtype=np.uint8), (1, 200, 1))
    item = {"image": columns, "label": columns, "fov": np.ones_like(columns), "weight": columns}
    cut = transforms.RandPatchd(size=64, turn=False, grid=5).set_random_state(0)
    centres = {cut(item)["image"][0, 32, 32] for _ in range(30)}
    assert len(centres) > 10
    assert all(centre % 5 == 0 for centre in centres)


def test_what_is_no_vessel_leaves_the_label_counts_more_and_draws_patches(item, tmp_path):
    lesion = np.zeros_like(item["truth"])
    row, column = np.argwhere(item["truth"])[500]
    lesion[row - 10 : row + 10, column - 10 : column + 10] = True
    files = {"label": tmp_path / "label.png", "not_vessel": save(tmp_path / "lesion.png", lesion)}
    item = transforms.LoadVesselLabeld(emphasis=5)(item | files)
    assert np.array_equal(item["truth"], phantom()[1] & ~lesion)
    assert set(np.unique(item["weight"])) == {1, 5}
    assert (item["weight"] == 5).sum() == pytest.approx(400 * item["geometry"].scale.prod(), rel=0.15)
    cut = transforms.RandPatchd(size=64, landmark_share=1).set_random_state(0)
    assert all(cut(item)["weight"].max() == 5 for _ in range(20))


@pytest.mark.parametrize(("working_diameter", "side"), [(300, 300), (400, 380), (600, 540)])
def test_with_slack_a_small_field_is_enlarged_less_or_not_at_all(working_diameter, side):
    crop = transforms.CropFieldOfView(working_diameter=working_diameter, slack=0.1)
    assert crop(transforms.LoadPhotograph()(phantom()[0])).shape == pytest.approx((3, side, side), abs=4)
