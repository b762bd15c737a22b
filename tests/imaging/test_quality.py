import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st

from retina_monai.core.findings import Findings
from retina_monai.imaging.flags import assess, check_result
from retina_monai.imaging.fov import find_fov
from tests.phantoms import phantom

SAMPLE = cv2.resize(skimage.data.retina(), (900, 900), interpolation=cv2.INTER_AREA)
FIELD = find_fov(SAMPLE)
INSIDE = FIELD.mask(SAMPLE.shape)[..., None]
LEFT = (np.arange(900) < 400)[:, None]


def judged(changed):
    rgb = np.where(INSIDE, np.clip(changed, 0, 255), 0).astype(np.uint8)
    return assess(rgb, find_fov(rgb))


def test_a_good_photograph_has_no_flag_and_its_own_brightness():
    quality = judged(SAMPLE)
    assert not quality.flags
    luma = SAMPLE[INSIDE[..., 0]] @ [0.299, 0.587, 0.114]
    assert quality.values["exposure"] == pytest.approx(np.median(luma) / 255, abs=0.02)


@pytest.mark.parametrize(
    "change", [np.rot90, np.fliplr, lambda rgb: cv2.resize(rgb, None, fx=2.5, fy=2.5, interpolation=cv2.INTER_CUBIC)]
)
def test_the_figures_ignore_orientation_and_size(change):
    rgb = np.ascontiguousarray(change(SAMPLE))
    assert assess(rgb, find_fov(rgb)).values == pytest.approx(assess(SAMPLE, FIELD).values, rel=0.05)


def test_sharpness_falls_with_blur_until_it_is_flagged():
    blurred = [judged(cv2.GaussianBlur(SAMPLE, None, sigma)) for sigma in (0.3, 1, 2, 3)]
    assert np.all(np.diff([quality.values["sharpness"] for quality in blurred]) < 0)
    assert "sharpness" in blurred[-1].flags["poor_quality"]


def test_noise_does_not_hide_blur():
    noise = np.random.default_rng(0).normal(0, 2, SAMPLE.shape)
    assert "sharpness" in judged(cv2.GaussianBlur(SAMPLE, None, 3.5) + noise).flags["poor_quality"]


def test_haze_scales_the_contrast_and_dimming_does_not():
    mean, plain = SAMPLE[INSIDE[..., 0]].mean(axis=0), judged(SAMPLE).values["contrast"]
    assert judged((SAMPLE + mean) / 2).values["contrast"] == pytest.approx(plain / 2, rel=0.1)
    assert judged(SAMPLE * 0.6).values["contrast"] == pytest.approx(plain, rel=0.1)
    assert "contrast" in judged(0.2 * SAMPLE + 0.8 * mean).flags["poor_quality"]


@pytest.mark.parametrize("level", [0, 5, 255])
def test_what_is_black_or_burnt_out_is_not_usable(level):
    quality = judged(np.where(LEFT, level, SAMPLE))
    assert quality.values["usable_area"] == pytest.approx(np.mean(~LEFT[:, 0][INSIDE.nonzero()[1]]), abs=0.06)
    assert "usable_area" in quality.flags["poor_quality"]


@pytest.mark.parametrize(
    ("picture", "code"),
    [
        (np.zeros_like(SAMPLE), "no_retina"),
        (np.full_like(SAMPLE, 120), "no_retina"),
        (np.random.default_rng(0).integers(0, 256, (*SAMPLE.shape[:2], 1)), "unsupported"),
        (SAMPLE[..., ::-1], "unsupported"),
        (255 - SAMPLE[..., 1:2], "unsupported"),
        (cv2.resize(skimage.data.astronaut(), (900, 900)), "unsupported"),
    ],
    ids=["black", "blank", "noise", "bgr", "angiogram", "portrait"],
)
def test_other_pictures_are_flagged(picture, code):
    assert code in judged(np.broadcast_to(picture, SAMPLE.shape)).flags


@given(st.integers(32, 300), st.integers(32, 300), st.integers(0, 9))
def test_any_image_gets_finite_figures(rows, columns, seed):
    rgb = np.random.default_rng(seed).integers(0, 256, (rows, columns, 3), np.uint8)
    quality = assess(rgb, find_fov(rgb))
    assert np.isfinite(list(quality.values.values())).all()
    assert quality.flags


def test_a_result_without_a_usual_vessel_tree_or_field_is_flagged():
    rgb, vessels = phantom(shape=(1080, 1080))
    field, threads = find_fov(rgb), np.zeros_like(vessels)
    threads[::20] = field.mask(rgb.shape)[::20]

    def codes(mask, um_per_px=None):
        return list(check_result(Findings(), mask, field, um_per_px).flags)

    assert codes(vessels) == codes(vessels, 13) == []
    assert codes(np.zeros_like(vessels)) == ["no_retina"]
    assert codes(threads) == codes(vessels, 30) == ["unsupported"]
