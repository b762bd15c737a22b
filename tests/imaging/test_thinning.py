import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import morphology

from retina_monai.imaging.thinning import skeletonize, thin


@settings(derandomize=True, deadline=None, max_examples=40)
@given(seed=st.integers(0, 2**32), density=st.floats(0, 1))
def test_matches_scikit_image(seed, density):
    solid = np.pad(np.random.default_rng(seed).random((30, 41)) < density, 1)
    np.testing.assert_array_equal(thin(solid.view(np.uint8)), morphology.thin(solid))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(seed=st.integers(0, 2**32), density=st.floats(0, 1), block=st.integers(1, 6))
def test_skeletonize_matches_scikit_image_up_to_the_frame(seed, density, block):
    mask = (np.random.default_rng(seed).random((30, 41)) < density).repeat(block, 0).repeat(block, 1).T
    np.testing.assert_array_equal(skeletonize(mask), morphology.skeletonize(mask))


def test_skeletonize_matches_scikit_image_on_every_pattern_of_four_by_four():
    patterns = (np.arange(2**16)[:, None] >> np.arange(16) & 1).astype(bool).reshape(256, 256, 4, 4)
    mask = np.pad(patterns, [(0, 0), (0, 0), (0, 1), (0, 1)]).transpose(0, 2, 1, 3).reshape(1280, 1280)
    np.testing.assert_array_equal(skeletonize(mask), morphology.skeletonize(mask))
