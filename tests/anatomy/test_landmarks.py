import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retina_monai.anatomy import COLUMNS, describe_landmarks
from tests.anatomy.drawings import ellipse, line, round_field

SHAPE = (600, 800)
FIELD = round_field(SHAPE, 380)  # which the frame cuts above and below


def drawn(centre, axes=(50, 50), angle=0):
    return ellipse(SHAPE, centre, axes, angle) & FIELD.mask(SHAPE)


def disc_of(findings):
    return [findings.values[f"disc_{name}_px"] for name in ("x", "y", "diameter")]


@given(st.floats(200, 600), st.floats(150, 450), st.floats(25, 70), st.floats(0.8, 1), st.floats(0, 3))
def test_an_ellipse_has_its_own_centre_and_size(x, y, radius, flatness, angle):
    found = describe_landmarks(drawn((x, y), (radius, radius * flatness), angle), None, FIELD)
    assert disc_of(found) == pytest.approx([x, y, 2 * radius * flatness**0.5], abs=0.4)


@pytest.mark.parametrize("centre", [(40, 300), (400, 10), (765, 330)])
def test_a_cut_disc_is_completed(centre):
    assert disc_of(describe_landmarks(drawn(centre), None, FIELD)) == pytest.approx([*centre, 100], abs=1.5)


def test_holes_and_stray_strokes_in_a_corrected_disc_do_not_count():
    disc = drawn((200, 300)) & ~drawn((200, 300), (15, 15)) | line((500, 100), (700, 300), shape=SHAPE)
    assert disc_of(describe_landmarks(disc, None, FIELD)) == pytest.approx([200, 300, 100], abs=0.4)


@pytest.mark.parametrize(
    ("disc", "fovea", "side", "centring"),
    [
        ((150, 290), (410, 310), "L", "macula"),
        ((400, 300), (140, 330), "R", "disc"),
        ((400, 300), None, None, "disc"),
        ((150, 300), None, None, None),
        ((250, 80), (520, 90), "L", "other"),
        ((400, 80), (420, 330), None, "macula"),
    ],
)
def test_side_and_centring(disc, fovea, side, centring):
    found = describe_landmarks(drawn(disc), fovea, FIELD)
    assert (found.values["eye_found"], found.values["centring"]) == (side, centring)
    assert bool(found.notes) == (side is None)


@pytest.mark.parametrize(
    ("disc", "reason"),
    [(np.zeros(SHAPE, bool), "no optic disc"), (drawn((-10, 300)), "too little"), (np.ones(SHAPE, bool), "too little")],
)
def test_what_cannot_be_told_is_empty_with_its_reason(disc, reason):
    found = describe_landmarks(disc, None, FIELD)
    assert found.values == dict.fromkeys(COLUMNS)
    assert reason in found.message
