import json

import numpy as np
import pytest
import torch
from monai import transforms

from retina_monai.bundle.locate import SHIPPED
from retina_monai.errors import InputError, unburied
from retina_monai.training import PatchBatches
from retina_monai.transforms import RandPatchd
from tests.stock.bundles import every_bundle, part, training

BOTH = ["image", "label"]
MODES = {"mode": ["bilinear", "nearest"]}
SPATIAL = {
    "flip": transforms.RandFlipd(BOTH, prob=1, spatial_axis=1),
    "turn": transforms.RandRotate90d(BOTH, prob=1),
    "rotate": transforms.RandRotated(BOTH, range_x=1, prob=1, padding_mode="zeros", **MODES),
    "affine": transforms.RandAffined(BOTH, prob=1, translate_range=9, shear_range=0.2, **MODES),
    "zoom": transforms.RandZoomd(BOTH, prob=1, min_zoom=1.3, max_zoom=1.6, **MODES),
    "elastic": transforms.Rand2DElasticd(BOTH, (20, 20), (2, 3), prob=1, **MODES),
    "distort": transforms.RandGridDistortiond(BOTH, prob=1, distort_limit=0.3, **MODES),
    "crop": transforms.RandSpatialCropd(BOTH, (40, 40)),
    "samples": transforms.RandCropByPosNegLabeld(BOTH, "label", (40, 40), num_samples=2),
    "pad": transforms.SpatialPadd(BOTH, (90, 90)),
    "nested": transforms.OneOf([transforms.Flipd(BOTH, 0), transforms.Compose([transforms.RandAxisFlipd(BOTH, 1)])]),
}


def batch(*steps):
    """Of an item whose planes all show one shape, which has no symmetry."""
    shape = np.zeros((1, 64, 64), np.uint8)
    shape[:, 6:50, 10:28] = shape[:, 6:22, 10:56] = 1
    item = {"image": shape * 255, "label": shape * 255, "fov": shape, "weight": shape}
    with unburied():
        return PatchBatches(data=[item], augmentation=transforms.Compose(steps), batch_size=3, seed=0)[0]


@pytest.mark.parametrize("kind", SPATIAL)
@pytest.mark.parametrize("place", ["alone", "before the patch is cut", "after"])
def test_every_plane_follows_a_spatial_transform(kind, place):
    cut, step = RandPatchd(size=64, turn=False), SPATIAL[kind]
    planes = batch(*{"alone": [step], "after": [cut, step]}.get(place, [step, cut]))
    assert planes["label"].max() == 1
    assert torch.equal(planes["fov"], planes["label"]) and torch.equal(planes["weight"], planes["label"])
    assert (planes["image"] / 255 - planes["label"]).abs().mean() < 0.03


def test_a_change_of_shades_leaves_the_other_planes_alone():
    plain, noisy = batch(RandPatchd(size=48)), batch(RandPatchd(size=48), transforms.RandGaussianNoised("image", 1))
    assert [key for key in plain if not torch.equal(plain[key], noisy[key])] == ["image"]


@pytest.mark.parametrize("keys", [["image"], ["label"], ["image", "fov"]])
def test_moving_an_image_and_its_label_apart_is_refused(keys):
    with pytest.raises(InputError, match="RandFlipd would move the image and its label apart"):
        batch(RandPatchd(size=48), transforms.RandFlipd(keys, prob=1))


@every_bundle
def test_a_flip_in_a_bundles_augmentation_mirrors_the_whole_batch(name, tmp_path):
    steps = json.loads((SHIPPED / name / "configs/train.json").read_text())["augmentation"]["transforms"]
    flip = {"_target_": "RandFlipd", "keys": BOTH, "prob": 0.5, "spatial_axis": 1}
    workflow = training(name, tmp_path, from_scratch=True, batch_size=8, **{"augmentation::transforms": [*steps, flip]})
    batches, stock = part(workflow, "train::dataset"), part(workflow, "augmentation").transforms
    torch.testing.assert_close(batches[0], batches[0], rtol=0, atol=0)
    made = []
    for stock[-1].prob in (0, 1):
        made.append(PatchBatches(data=batches.data, augmentation=transforms.Compose(stock), batch_size=8, seed=0)[0])
    assert not torch.equal(made[0]["fov"], made[1]["fov"])
    torch.testing.assert_close({key: planes.flip(-1) for key, planes in made[0].items()}, made[1])


@every_bundle
def test_stock_transforms_may_stand_anywhere_among_a_bundles_own(name, tmp_path):
    steps = json.loads((SHIPPED / name / "configs/train.json").read_text())["augmentation"]["transforms"]
    turn = {"_target_": "RandRotated", "keys": BOTH, "prob": 1, "range_x": 1, **MODES}
    noise = {"_target_": "RandGaussianNoised", "keys": "image", "prob": 1, "std": 9}
    mixed = {"augmentation::transforms": [step for own in steps for step in (turn, noise, own)]}
    planes = part(training(name, tmp_path, from_scratch=True, batch_size=4, **mixed), "train::dataset")[0]
    assert planes["image"].isfinite().all() and planes["image"].std() > 0
    assert planes["label"].shape == planes["weight"].shape and 0.5 < planes["label"].max() <= 1
