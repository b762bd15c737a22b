import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import label

from retina_monai.imaging.scores import FIRST_VESSEL_LEVEL, quantise, smoothed, without_specks


@given(st.integers(0, 1000), st.integers(0, 80))
def test_specks_go_and_every_other_piece_stays_whole(seed, smallest):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(-2, 12, (60, 90)).astype(np.float32), None, 1.5)
    pieces = label(noise > 0)
    large = (pieces > 0) & (np.bincount(pieces.ravel()) >= smallest)[pieces]
    assert np.array_equal(without_specks(quantise(noise, 0.5), smallest) >= FIRST_VESSEL_LEVEL, large)


def test_a_speck_leaves_no_ring_when_it_is_enlarged():
    scores = np.pad(np.pad(np.full((3, 3), 140, np.uint8), 1, constant_values=127), 5, constant_values=90)
    assert cv2.resize(without_specks(scores, 10), None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC).max() < 128


def test_scores_are_smoothed_only_if_the_photograph_was_enlarged():
    scores = np.pad(np.full((1, 1), 255, np.uint8), 9)
    assert np.array_equal(smoothed(scores, 0.9, 1), scores)
    assert smoothed(scores, 2, 1).max() < FIRST_VESSEL_LEVEL


@given(st.integers(0, 104), st.integers(158, 255), st.integers(3, 10), st.floats(1, 4))
def test_smoothing_keeps_a_vessels_width_however_sure_either_side_is(background, vessel, width, enlargement):
    scores = np.full((20, 40), background, np.uint8)
    scores[:, 13 : 13 + width] = vessel
    smooth = smoothed(scores, enlargement, 1.3)
    assert np.array_equal(smooth >= FIRST_VESSEL_LEVEL, scores == vessel)
    assert (smooth[:, :6] == background).all()
