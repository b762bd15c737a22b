"""Units, the field of view, and masks that must get a reason instead of a number."""

import json

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retina_monai.errors import InputError
from retina_monai.measure import COLUMNS, measure_vessels
from tests.measure import shapes

FOV = shapes.disc(640, 600)
STAR = np.any([shapes.straight(640, degrees, 500, 6) for degrees in (10, 70, 130)], axis=0)


def empty_columns(result):
    return {name for name, value in result.values.items() if value is None}


def test_every_column_in_every_unit():
    result = measure_vessels(STAR, fov=FOV, fov_diameter_px=600, um_per_px=20)
    values = json.loads(json.dumps(result.values))
    assert list(values) == list(COLUMNS)
    assert result.note == ""
    for name, pixels in {"length": 1500, "mean_width": 6, "large_vessel_width": 6}.items():
        assert values[f"{name}_px"] == pytest.approx(pixels, rel=0.03)
        assert values[f"{name}_fov"] == pytest.approx(pixels / 600, rel=0.03)
        assert values[f"{name}_um"] == pytest.approx(pixels * 20, rel=0.03)


def test_density_is_of_the_visible_retina():
    fov = FOV.copy()
    fov[:120] = fov[-120:] = False
    result = measure_vessels(STAR | ~FOV, fov=fov)
    assert result.values["vessel_density"] == STAR[fov].mean()
    assert result.values["mean_width_fov"] == pytest.approx(6 / 600, rel=0.03)
    assert empty_columns(result) == {name for name in COLUMNS if name.endswith("_um")}
    assert result.note == ""


def test_without_a_field_nothing_is_relative_to_it():
    result = measure_vessels(STAR, um_per_px=20)
    assert empty_columns(result) == {"vessel_density"} | {name for name in COLUMNS if name.endswith("_fov")}
    assert "field of view" in result.note


def test_a_crop_with_a_known_diameter_lacks_only_density():
    result = measure_vessels(STAR, fov_diameter_px=700, um_per_px=20)
    assert empty_columns(result) == {"vessel_density"}
    assert "field of view" in result.note


def test_any_array_of_two_values_is_a_mask():
    assert measure_vessels(np.asfortranarray(STAR * np.uint8(255))) == measure_vessels(STAR)


@pytest.mark.parametrize(
    ("mask", "options", "reason"),
    [
        (np.zeros_like(STAR), {}, "no vessels"),
        (np.ones_like(STAR), {}, "inverted"),
        (~STAR, {"fov": FOV}, "inverted"),
        (STAR, {"fov": np.zeros_like(FOV)}, "field of view is empty"),
        (STAR[::8, ::8], {}, "too coarse"),
        (STAR, {"fov_diameter_px": 150}, "beyond the field"),
        (STAR, {"fov_diameter_px": 1e9}, "too small a part"),
        (STAR | shapes.disc(640, 200), {}, "far wider"),
        (shapes.disc(640, 2), {}, "No vessel is long"),
        (shapes.disc(640, 40), {}, "No vessel is long"),
        (shapes.disc(640, 60) | shapes.line(640, 100, 200, 3), {}, "patches"),
    ],
)
def test_what_is_not_vessels_gets_a_reason(mask, options, reason):
    result = measure_vessels(mask, **options)
    assert empty_columns(result) == set(COLUMNS)
    assert reason in result.note


def test_an_empty_mask_has_only_a_density():
    result = measure_vessels(np.zeros_like(FOV), fov=FOV)
    assert result.values == dict.fromkeys(COLUMNS) | {"vessel_density": 0}


@pytest.mark.parametrize("size", [300, 1000, 2000])
@pytest.mark.parametrize("share", [0.002, 0.02, 0.05, 0.1, 0.4])
def test_noise_is_not_measured(size, share):
    noise = np.random.default_rng(0).random((size, size), np.float32) < share
    assert empty_columns(measure_vessels(noise)) == set(COLUMNS)


@pytest.mark.parametrize(
    ("mask", "options", "cause"),
    [
        (np.dstack([STAR] * 3), {}, "rows and columns"),
        (STAR[:0], {}, "rows and columns"),
        (np.linspace(0, 1, 400).reshape(20, 20), {}, "threshold"),
        (STAR, {"fov": FOV[1:]}, "has shape"),
        (STAR, {"fov_diameter_px": 0}, "positive"),
        (STAR, {"fov_diameter_px": float("nan")}, "positive"),
        (STAR, {"fov": FOV, "um_per_px": 90}, "mm across"),
    ],
)
def test_wrong_calls_are_refused(mask, options, cause):
    with pytest.raises(InputError, match=cause):
        measure_vessels(mask, **options)


corners = st.tuples(st.integers(-20, 320), st.integers(-20, 320))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    strokes=st.lists(st.tuples(corners, corners, st.integers(1, 14)), max_size=8),
    shape=st.tuples(st.integers(1, 300), st.integers(130, 300)),
)
def test_any_scribble_gets_possible_numbers_or_a_reason(strokes, shape):
    mask = np.zeros(shape, np.uint8)
    for start, stop, width in strokes:
        cv2.line(mask, start, stop, 1, width)
    before = mask > 0
    result = measure_vessels(mask.view(bool), fov=np.ones(shape, bool), fov_diameter_px=300, um_per_px=40)
    values = {name: value for name, value in result.values.items() if value is not None}
    assert bool(result.note) == bool(empty_columns(result))
    assert all(0 < value < np.inf for name, value in values.items() if name not in ("junctions", "vessel_density"))
    assert values.get("fractal_dimension", 1) <= 2
    assert values.get("large_vessel_width_px", np.inf) >= values.get("mean_width_px", 0) - 1e-6
    np.testing.assert_array_equal(mask, before)
