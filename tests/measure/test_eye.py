import json

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retina_monai.errors import InputError
from retina_monai.measure import EYE_COLUMNS, KEY_COLUMNS, eye_columns, eye_methods, measure_eye, measure_vessels
from tests.measure import eyes


@pytest.fixture(scope="module")
def layers():
    drawn = eyes.layers(eyes.spokes(eyes.ARTERIES, 3), eyes.spokes(eyes.VEINS, 28))
    return drawn | {"vessels": drawn["arteries"] | drawn["veins"]}


@pytest.mark.parametrize(
    "names", ["vessels", "vessels disc", "arteries veins", "veins disc", "vessels arteries veins disc"]
)
def test_any_layers_give_their_own_columns(layers, names):
    found = measure_eye({name: layers[name] for name in names.split()}, field=eyes.field()).findings
    assert list(found.values) == list(eye_columns(names.split()))
    assert found.values.keys() <= EYE_COLUMNS.keys() >= set(KEY_COLUMNS)
    assert ("not told apart" in eye_methods(names.split())) == ("vein_length_px" not in found.values)
    assert ("Knudtson" in eye_methods(names.split())) == ("crve_px" in found.values)


def test_the_columns_of_measure_vessels_keep_their_values(layers):
    field, pixels = eyes.field(), eyes.render(eyes.spokes(eyes.ARTERIES, 3), blur=1, reflex=0)
    plain = measure_vessels(layers["vessels"], fov=field.mask(pixels.shape), fov_diameter_px=1000, um_per_px=9).values
    assert plain.items() <= measure_eye(layers, field=field, pixels=pixels, um_per_px=9).findings.values.items()


def test_an_impossible_scale_is_flagged_and_gives_no_micrometres(layers):
    found = measure_eye(layers, field=eyes.field(), um_per_px=300)
    assert list(found.findings.flags) == ["impossible_scale"]
    assert found.findings.values["crae_um"] is found.segments[0]["width_um"] is None


@pytest.mark.parametrize(("fill", "reason"), [(False, "no optic disc"), (True, "the frame cuts")])
def test_without_a_disc_the_zones_are_empty_with_the_reason(layers, fill, reason):
    found = measure_eye(layers | {"disc": np.full_like(layers["disc"], fill)}, field=eyes.field())
    assert (found.findings.values["crae_px"], found.zones, found.findings.flags) == (None, [], {})
    assert reason in found.findings.message
    assert found.findings.values["artery_length_px"]


def test_arrays_of_other_shapes_are_refused(layers):
    with pytest.raises(InputError, match="one shape"):
        measure_eye(layers | {"disc": layers["disc"][1:]}, field=None)
    with pytest.raises(InputError, match="8-bit RGB"):
        measure_eye(layers, field=None, pixels=np.zeros((10, 10, 3), np.uint8))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(seed=st.integers(0, 10**6), strokes=st.integers(0, 14), has_field=st.booleans())
def test_any_scribble_gives_finite_numbers_and_a_forest(seed, strokes, has_field):
    random = np.random.default_rng(seed)
    masks = {name: np.zeros((300, 260), np.uint8) for name in ("arteries", "veins", "disc")}
    for _ in range(strokes):
        corners = (random.integers(0, 300, 2) + random.normal(0, random.choice([4, 40]), (4, 2)).cumsum(0)).astype(int)
        mask = masks[random.choice(["arteries", "veins"])]
        cv2.polylines(mask, [corners], bool(random.integers(2)), 1, int(random.integers(1, 6)))
    cv2.circle(masks["disc"], random.integers(0, 260, 2).tolist(), int(random.integers(1, 80)), 1, -1)
    pixels = random.integers(100, 110, (300, 260, 3), np.uint8) - 40 * (masks["arteries"] | masks["veins"])[..., None]
    found = measure_eye(masks, field=eyes.field(130 + 150j, 300) if has_field else None, fovea=(9, 9), pixels=pixels)
    json.dumps([found.findings.values, found.segments], allow_nan=False)
    assert all(row["parent"] is None or row["parent"] < row["segment"] for row in found.segments)
    if None in (value for name, value in found.findings.values.items() if not name.endswith("_um")):
        assert found.findings.message
