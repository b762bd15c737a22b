import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retina_monai.imaging.fov import find_fov
from retina_monai.imaging.geometry import Geometry
from retina_monai.io.photograph import read_photograph
from tests.phantoms import dice, disc, phantom

EYE, FIELD = phantom()[0], disc((400, 480), (200, 240), 190)
CUTS = st.sampled_from([np.s_[:], np.s_[50:-50], np.s_[55:-55, 50:-50]])


@given(st.floats(0.4, 0.92) | st.floats(1.08, 2.5), CUTS)
def test_an_oval_gives_its_aspect_and_is_round_at_the_working_scale(aspect, cut):
    image, truth = (cv2.resize(plane[cut], None, fx=aspect, fy=1) for plane in (EYE, FIELD * np.uint8(255)))
    found = find_fov(image)
    assert (found.aspect, found.diameter) == pytest.approx((aspect, 380 * max(1, aspect)), rel=0.02)
    assert found.is_scale_known and dice(found.mask(truth.shape), truth > 127) > 0.985
    working = Geometry.around(found, image.shape, 500).working_field()
    assert 2 * cv2.minEnclosingCircle(working.outline.astype(np.float32))[1] == pytest.approx(500, rel=0.01)


@given(CUTS, st.floats(0, 2 * np.pi), st.floats(0, 150))
def test_a_cut_or_a_shadow_makes_no_oval(cut, angle, distance):
    rows, columns = np.ogrid[-200:200, -240:240]
    light = 1 / (1 + np.exp((rows * np.sin(angle) + columns * np.cos(angle) - distance) / 15))
    assert find_fov((EYE * light[..., None]).astype(np.uint8)[cut]).aspect == 1


def test_a_stated_aspect_holds_unless_the_rim_contradicts_it():
    wide = cv2.resize(EYE, None, fx=1.25, fy=1)
    assert find_fov(wide, 1.25).aspect == find_fov(wide[100:300, 170:430], 1.25).aspect == 1.25
    assert find_fov(EYE, 1.25).aspect == 1
    assert find_fov(wide, 0.8).aspect == pytest.approx(1.25, rel=0.01)


@pytest.mark.parametrize(
    "name", ["HRF/images/01_h.jpg", "CHASE_DB1/Image_04R.jpg", "ARIA/test/images/568.tif", "clinic/1302_OD_f_1.jpg"]
)
def test_real_rims_are_round_until_they_are_squashed(real_data, name):
    pixels = read_photograph(real_data / name).pixels
    assert find_fov(pixels).aspect == 1
    found = find_fov(cv2.resize(pixels, (512, 640), interpolation=cv2.INTER_AREA))
    assert found.aspect == pytest.approx(0.8 * pixels.shape[0] / pixels.shape[1], rel=0.03)
