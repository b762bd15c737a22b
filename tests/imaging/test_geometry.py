import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from retina_monai.core.field import FieldOfView
from retina_monai.errors import InputError
from retina_monai.imaging.geometry import Geometry, resize
from retina_monai.imaging.scores import FIRST_VESSEL_LEVEL, probabilities, quantise
from tests.phantoms import dice, disc


def round_field(centre, radius):
    angles = np.linspace(0, 2 * np.pi, 200)
    return FieldOfView(centre[::-1] + radius * np.column_stack([np.cos(angles), np.sin(angles)]), 2 * radius, True)


@given(st.integers(60, 900), st.floats(-0.5, 0.5), st.floats(-0.5, 0.5))
def test_a_shape_comes_back_to_its_own_pixels(radius, down, right):
    shape, centre = (2 * radius + 31, 2 * radius + 90), np.array([radius + 10, radius + 70])
    spot = disc(shape, centre + radius * np.array([down, right]), radius / 5)
    geometry = Geometry.around(round_field(centre, radius), shape, 256)
    restored = geometry.restore(geometry.to_working(spot.view(np.uint8) * 255)) > 127
    assert max(geometry.working_shape) == pytest.approx(256, abs=3)
    assert dice(restored, spot) > 0.98
    assert ndimage.center_of_mass(restored) == pytest.approx(ndimage.center_of_mass(spot), abs=0.3)


def test_nothing_is_restored_outside_the_field():
    geometry = Geometry.around(round_field(np.array([100, 120]), 90), (200, 260), 128)
    restored = geometry.restore(np.full(geometry.working_shape, 255, np.uint8)) > 0
    assert np.array_equal(restored, geometry.fov.mask((200, 260)))
    assert dice(restored, disc((200, 260), (100, 120), 90)) > 0.99


@pytest.mark.parametrize("side", [300, 640, 1000])
def test_shrinking_averages_fine_stripes_away(side):
    stripes = np.tile(np.array([0, 200], np.uint8), (side, side // 2))
    assert resize(stripes, (100, 100)).std() < stripes.std() / 3


def test_an_absurd_scale_is_refused():
    field = FieldOfView(np.array([[0, 0], [3000, 0], [3000, 3000], [0, 3000.0]]), 30, True)
    with pytest.raises(InputError, match="too small"):
        Geometry.around(field, (3000, 3000), 1024)


@given(st.floats(0.05, 0.95))
def test_bytes_keep_the_mask_and_nearly_the_probability(threshold):
    logits = np.random.default_rng(0).normal(0, 2, (50, 50)).astype(np.float32)
    probability, scores = 1 / (1 + np.exp(-logits)), quantise(logits, threshold)
    assert np.array_equal(scores >= FIRST_VESSEL_LEVEL, probability > threshold)
    assert probabilities(threshold)[scores] == pytest.approx(probability, abs=0.011)
