from collections import defaultdict

import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st

from retina_monai.core.findings import Findings
from retina_monai.imaging.flags import assess, check_result
from retina_monai.imaging.fov import find_fov
from retina_monai.imaging.quality import FIGURES
from retina_monai.io.photograph import read_photograph
from tests.phantoms import phantom, read_rows

SAMPLE = cv2.resize(skimage.data.retina(), (900, 900), interpolation=cv2.INTER_AREA)
FIELD = find_fov(SAMPLE)
INSIDE = FIELD.mask(SAMPLE.shape)[..., None]
LEFT = (np.arange(900) < 400)[:, None]
MEAN = SAMPLE[INSIDE[..., 0]].mean(axis=0)
NOISE = np.random.default_rng(0).normal(size=SAMPLE.shape).astype(np.float32)


def jpeg(rgb, quality):
    return cv2.imdecode(cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 1)[..., ::-1]


def judged(changed):
    rgb = np.where(INSIDE, np.clip(changed, 0, 255), 0).astype(np.uint8)
    return assess(rgb, find_fov(rgb))


def test_a_good_photograph_has_no_flag_and_its_own_brightness():
    quality = judged(SAMPLE)
    assert not quality.flags and quality.values["ungradable_cause"] is None
    luma = SAMPLE[INSIDE[..., 0]] @ [0.299, 0.587, 0.114]
    assert quality.values["exposure"] == pytest.approx(np.median(luma) / 255, abs=0.02)


@pytest.mark.parametrize(
    "change", [np.rot90, np.fliplr, lambda rgb: cv2.resize(rgb, None, fx=2.5, fy=2.5, interpolation=cv2.INTER_CUBIC)]
)
def test_the_figures_ignore_orientation_and_size(change):
    rgb = np.ascontiguousarray(change(SAMPLE))
    found, plain = assess(rgb, find_fov(rgb)).values, assess(SAMPLE, FIELD).values
    assert [found[name] for name in FIGURES] == pytest.approx([plain[name] for name in FIGURES], rel=0.05)


def test_sharpness_falls_with_blur_and_so_does_gradable():
    blurred = [judged(cv2.GaussianBlur(SAMPLE, None, sigma)) for sigma in (0.3, 1.5, 2.5, 4)]
    assert np.all(np.diff([quality.values["sharpness"] for quality in blurred]) < 0)
    assert np.all(np.diff([quality.values["gradable"] for quality in blurred]) < 0)


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (cv2.GaussianBlur(SAMPLE, None, 5), "blurred"),
        (cv2.GaussianBlur(SAMPLE, None, 5) + 2 * NOISE, "blurred"),
        (0.1 * SAMPLE + 0.9 * MEAN + NOISE, "hazy"),
        (0.08 * SAMPLE + 2 * NOISE, "dark"),
        (4.0 * SAMPLE, "overexposed"),
        (SAMPLE + 30 * NOISE, "noisy"),
        (jpeg(SAMPLE, 10), "compressed"),
        (np.where(LEFT, 3, SAMPLE), "hidden"),
        (SAMPLE[..., :1], "one channel"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_flagged_with_its_cause(picture, cause):
    quality = judged(np.broadcast_to(picture, SAMPLE.shape))
    assert (list(quality.flags), quality.values["ungradable_cause"]) == (["poor_quality"], cause)
    assert quality.values["gradable"] < 0.5


def test_a_tiny_photograph_has_too_few_pixels():
    rgb = cv2.resize(SAMPLE, (120, 120), interpolation=cv2.INTER_AREA)
    assert assess(rgb, find_fov(rgb)).values["ungradable_cause"] == "low resolution"


@pytest.mark.parametrize(
    "picture",
    [
        cv2.GaussianBlur(SAMPLE, None, 1),
        jpeg(SAMPLE, 80),
        0.7 * SAMPLE + 0.3 * MEAN,
        0.6 * SAMPLE,
        SAMPLE[..., [1] * 3],
    ],
    ids=["blur", "jpeg", "haze", "dim", "red-free"],
)
def test_a_mild_change_is_not_flagged(picture):
    assert not judged(picture).flags


@pytest.mark.parametrize("colour", [(250, 220, 90), (110, 25, 15)], ids=["exudates", "haemorrhages"])
def test_lesions_are_not_poor_quality(colour):
    random, spots = np.random.default_rng(0), np.zeros(SAMPLE.shape[:2], np.float32)
    for x, y in random.normal(450, 130, (150, 2)).astype(int).tolist():
        cv2.circle(spots, (x, y), int(random.integers(2, 10)), 0.8, cv2.FILLED)
    share = cv2.GaussianBlur(spots, None, 1.5)[..., None]
    assert not judged((1 - share) * SAMPLE + share * colour).flags


def test_haze_scales_the_contrast_and_dimming_does_not():
    plain = judged(SAMPLE).values["contrast"]
    assert judged((SAMPLE + MEAN) / 2).values["contrast"] == pytest.approx(plain / 2, rel=0.1)
    assert judged(SAMPLE * 0.6).values["contrast"] == pytest.approx(plain, rel=0.1)


@pytest.mark.parametrize("level", [0, 5, 255])
def test_what_is_black_or_burnt_out_is_not_usable(level):
    quality = judged(np.where(LEFT, level, SAMPLE))
    assert quality.values["usable_area"] == pytest.approx(np.mean(~LEFT[:, 0][INSIDE.nonzero()[1]]), abs=0.06)
    assert "poor_quality" in quality.flags


def test_noise_and_dust_do_not_make_a_shadow_usable():
    shadow = np.full(SAMPLE.shape, 20.0) + 4 * NOISE
    for x, y in np.random.default_rng(0).integers(900, size=(40, 2)).tolist():
        cv2.circle(shadow, (x, y), 4, (90, 90, 90), cv2.FILLED)
    lit = np.mean(~LEFT[:, 0][INSIDE.nonzero()[1]])
    assert judged(np.where(LEFT, shadow, SAMPLE)).values["usable_area"] == pytest.approx(lit, abs=0.12)


@pytest.mark.parametrize(
    ("picture", "code"),
    [
        (np.zeros_like(SAMPLE), "no_retina"),
        (np.full_like(SAMPLE, 120), "no_retina"),
        (SAMPLE[..., ::-1], "unsupported"),
        (255 - SAMPLE[..., 1:2], "unsupported"),
        (cv2.resize(skimage.data.astronaut(), (900, 900)), "no_retina"),
    ],
    ids=["black", "blank", "bgr", "angiogram", "portrait"],
)
def test_other_pictures_are_flagged(picture, code):
    assert code in judged(np.broadcast_to(picture, SAMPLE.shape)).flags


def test_a_picture_unlike_any_that_was_learned_from_is_not_gradable():
    assert judged(np.dstack([cv2.resize(skimage.data.coins(), (900, 900))] * 3)).values["gradable"] < 0.5


@given(st.integers(32, 900), st.integers(32, 300), st.integers(0, 9))
def test_any_image_gets_finite_figures(rows, columns, seed):
    rgb = np.random.default_rng(seed).integers(0, 256, (rows, columns, 3), np.uint8)
    quality = assess(rgb, find_fov(rgb))
    assert np.isfinite([quality.values[name] for name in FIGURES]).all()
    assert quality.flags and quality.values["ungradable_cause"]


def test_a_result_without_a_usual_vessel_tree_or_field_is_flagged():
    rgb, vessels = phantom(shape=(1080, 1080))
    field = find_fov(rgb)

    def codes(mask, um_per_px=None):
        return list(check_result(Findings(), mask, field, um_per_px).flags)

    assert codes(vessels) == codes(vessels, 13) == []
    assert codes(np.zeros_like(vessels)) == ["no_retina"]
    assert codes(vessels, 30) == ["unsupported"]


def test_the_causes_of_a_real_clinic_are_true(real_data):
    causes = defaultdict(list)
    for row in read_rows(real_data / "clinic/cohort.csv"):
        rgb = read_photograph(real_data / "clinic" / row["path"]).pixels
        causes[row["kind"]].append(assess(rgb, find_fov(rgb)).values["ungradable_cause"])
    assert all(causes["wide_field"]) and causes["wide_field"].count("wide field") >= 7
    assert set(causes["poor"]) <= {"dark", "hazy", "blurred", "hidden"}
    assert set(causes["bright_lesions"]) <= {None, "dark", "hazy", "blurred", "hidden"}
    assert causes["repeat"].count(None) >= 0.85 * len(causes["repeat"])
