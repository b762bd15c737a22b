import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from retina_monai.imaging.camera import rephotograph
from retina_monai.imaging.capillaries import add_thin_vessels
from retina_monai.imaging.lesions import add_lesions
from retina_monai.imaging.lookalikes import add_lookalikes

seeds = st.integers(0, 1000).map(np.random.RandomState)
VESSEL = np.zeros((96, 96), np.float32)
VESSEL[:, 44:52] = 1
PLANE = 120 - 50 * VESSEL


@given(seeds)
def test_another_camera_leaves_a_vessel_dark_and_in_its_place(random):
    profile = rephotograph(PLANE, random).mean(axis=0)
    edges = np.diff(profile)
    assert abs(edges.argmin() - 43) <= 1
    assert abs(edges.argmax() - 51) <= 1


@given(seeds)
def test_thin_vessels_are_dark_where_they_are_labelled(random):
    plane, label = add_thin_vessels(PLANE, VESSEL, random)
    assert (label >= VESSEL).all()
    assert (plane[label > VESSEL + 0.5] < 120).all()
    assert (PLANE - plane)[label == 0].mean() < 0.5


def test_lesions_change_the_retina_more_than_its_vessels():
    change = np.mean([abs(add_lesions(PLANE, VESSEL, np.random.RandomState(n)) / PLANE - 1) for n in range(40)], 0)
    assert change[VESSEL == 0].mean() > 1.3 * change[VESSEL == 1].mean() > 0


@given(seeds)
def test_a_lookalike_never_hides_a_vessel(random):
    plane = add_lookalikes(PLANE, VESSEL, random)
    assert 0 < plane.min() <= plane.max() < 255
    assert plane[:, 44:52].mean() < 0.85 * plane[:, [42, 43, 52, 53]].mean()
