import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import morphology

from retina_monai.measure.thinning import thin


@settings(derandomize=True, deadline=None, max_examples=40)
@given(seed=st.integers(0, 2**32), density=st.floats(0, 1))
def test_matches_scikit_image(seed, density):
    solid = np.pad(np.random.default_rng(seed).random((30, 41)) < density, 1)
    np.testing.assert_array_equal(thin(solid.view(np.uint8)), morphology.thin(solid))
