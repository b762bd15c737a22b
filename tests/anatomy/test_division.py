import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retina_monai.anatomy import redivide
from retina_monai.anatomy.division import apply_kinds, divide
from tests.anatomy.drawings import line

ACROSS, DOWN = line((10, 150), (290, 150)), line((120, 10), (180, 290), width=7)
ROWS, COLUMNS = np.mgrid[:300, :300]


def divided(vessels, odds):
    return apply_kinds(vessels, divide(vessels, np.float32(odds)).kinds)


def test_a_vessel_keeps_its_kind_through_a_doubtful_stretch():
    arteries, veins = divided(ACROSS, np.where(abs(COLUMNS - 150) < 30, -2, 2))
    assert np.array_equal(arteries, ACROSS)
    assert not veins.any()


def test_a_branch_and_a_piece_beyond_a_gap_follow_their_vessel():
    vessels = ACROSS & (abs(COLUMNS - 240) > 3) | line((100, 150), (170, 90), width=3)
    arteries, _ = divided(vessels, np.where(ACROSS & (COLUMNS < 240), 3, -0.2))
    assert np.array_equal(arteries, vessels)


def test_one_sure_arm_settles_a_crossing_which_is_in_both():
    arteries, veins = divided(ACROSS | DOWN, np.where(COLUMNS < 100, 4, 0.01))
    far = np.hypot(ROWS - 150, COLUMNS - 150) > 10
    assert np.array_equal(arteries & far, ACROSS & far)
    assert np.array_equal(veins & far, DOWN & far)
    assert arteries[150, 150] and veins[150, 150]
    assert [cv2.connectedComponents(mask.view(np.uint8))[0] for mask in (arteries, veins)] == [2, 2]


@given(st.integers(0, 999), st.integers(1, 90), st.integers(1, 90), st.floats(0, 1))
def test_arteries_and_veins_make_up_any_mask(seed, height, width, share):
    random = np.random.default_rng(seed)
    vessels = cv2.blur(random.random((height, width)), (3, 3)) < share
    arteries, veins = divided(vessels, random.normal(0, 3, vessels.shape))
    assert np.array_equal(arteries | veins, vessels)
    corrected = vessels ^ (random.random(vessels.shape) < 0.1)
    assert np.array_equal(np.logical_or(*redivide(corrected, arteries, veins)), corrected & vessels.any())


@pytest.mark.parametrize("zoom", [1, 5])
def test_a_correction_keeps_what_was_divided_and_extends_it_along_the_tree(zoom):
    def large(mask):
        return mask.repeat(zoom, 0).repeat(zoom, 1)

    artery, vein = ACROSS & (COLUMNS < 100), DOWN & (ROWS > 40)
    arteries, veins = redivide(large(ACROSS | vein & (ROWS < 250)), large(artery), large(vein))
    assert np.array_equal(veins & ~large(ACROSS), large(vein & (ROWS < 250) & ~ACROSS))
    assert arteries[large(ACROSS & (abs(COLUMNS - 150) > 12))].all()  # also beyond the vein, which is nearer
