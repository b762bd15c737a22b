import numpy as np
import pytest
import torch
from monai.data import MetaTensor
from scipy import ndimage, stats
from skimage import exposure

from retina_monai import transforms
from tests.phantoms import disc, phantom

GREEN = phantom()[0][None, ..., 1].copy()
FOV = disc(GREEN.shape[1:], (200, 240), 188)[None]
NAMES = ["CLAHE", "EqualiseHistogram", "Gamma", "GlobalZScore", "LocalZScore"]


@pytest.mark.parametrize("name", NAMES)
def test_the_surround_enters_no_statistic_and_comes_out_as_zero(name):
    transform = getattr(transforms, name)()
    result = transform(GREEN, FOV)
    assert result == pytest.approx(transform(np.where(FOV, GREEN, 255).astype(np.uint8), FOV), abs=1e-5)
    assert not result[~FOV].any()


@pytest.mark.parametrize("name", NAMES)
def test_arrays_tensors_and_dictionaries_agree(name):
    expected = getattr(transforms, name)()(GREEN, FOV)
    item = getattr(transforms, f"{name}d")("image")({"image": MetaTensor(GREEN), "fov": torch.tensor(FOV)})
    assert isinstance(item["image"], MetaTensor)
    assert np.array_equal(item["image"].numpy(), expected)


def test_global_zscore_equals_scipys():
    assert transforms.GlobalZScore()(GREEN, FOV)[FOV] == pytest.approx(stats.zscore(GREEN[FOV].astype(float)), abs=1e-4)


def test_local_zscore_equals_its_formula_at_full_resolution():
    def local_mean(values):
        return ndimage.gaussian_filter(values * FOV[0], 20, mode="constant") / weight

    plane, weight = GREEN[0].astype(float), ndimage.gaussian_filter(FOV[0] * 1.0, 20, mode="constant") + 1e-12
    mean = local_mean(plane)
    expected = (plane - mean) / (np.sqrt(local_mean(plane**2) - mean**2 + 1e-6) + 0.02 * mean + 0.25)
    found = transforms.LocalZScore(sigma=20, floor=0.02)(GREEN, FOV)
    assert found[FOV] == pytest.approx(expected[FOV[0]], abs=0.06)


def test_gamma_and_equalisation_equal_scikit_images():
    stretched = exposure.rescale_intensity(GREEN[FOV].astype(float), out_range=(0, 1))
    assert transforms.Gamma(gamma=1.2)(GREEN, FOV)[FOV] == pytest.approx(stretched**1.2, abs=1e-5)
    expected = 255 * exposure.equalize_hist(GREEN[FOV])
    assert transforms.EqualiseHistogram()(GREEN, FOV)[FOV] == pytest.approx(expected, abs=0.51)


def test_clahe_raises_contrast_as_far_as_its_limit_allows():
    spreads = [transforms.CLAHE(clip_limit=limit)(GREEN, FOV)[FOV].std() for limit in (2, 20)]
    assert GREEN[FOV].std() < spreads[0] < spreads[1] / 2


def test_channels_are_mixed_in_rgb_order():
    image = np.stack([np.full((4, 5), value, np.uint8) for value in (100, 50, 255)])
    assert (transforms.MixChannels(weights=(0.2, 0.8, 0))(image) == np.full((1, 4, 5), 60)).all()


@pytest.mark.parametrize("weights", [(0.2, 0.8, 0), (0, 1, 0), (0, 0, 0.5), (0.299, 0.587, 0.114), (-1, 0, 2)])
def test_mixing_is_the_rounded_weighted_sum(weights):
    image = np.random.default_rng(0).integers(0, 256, (3, 150, 37), np.uint8)
    exact = np.tensordot(weights, image, 1).clip(0, 255)
    assert abs(transforms.MixChannels(weights=weights)(image)[0] - exact).max() < 0.51
