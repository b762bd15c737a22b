from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from retina_monai.core.case import Case
from retina_monai.datasets import split_by_subject, subject_of
from retina_monai.errors import InputError


def named(name, **fields):
    return Case(image=Path(name), input=name, id=name, **{"pixel_hash": name} | fields)


def eyes(people):
    return [named(f"{n}{eye}", subject=str(n)) for n in people for eye in "LR"]


def subjects(cases):
    return {case.subject for case in cases}


@given(st.sets(st.integers(0, 500), min_size=2, max_size=30))
def test_both_sides_have_someone_and_no_one_is_on_both(people):
    training, validation = split_by_subject(eyes(people), 0.2)
    assert training
    assert validation
    assert not subjects(training) & subjects(validation)
    assert len(training) + len(validation) == 2 * len(people)


@given(st.sets(st.integers(0, 500), min_size=10, max_size=30), st.sets(st.integers(501, 999), max_size=30))
def test_subjects_stay_on_their_side_as_more_are_added(people, more):
    training, validation = split_by_subject(eyes(people), 0.2)
    later_training, later_validation = split_by_subject(eyes(people | more), 0.2)
    assert subjects(training) <= subjects(later_training)
    assume(len(subjects(validation)) > 1)  # a lone one may only be standing in
    assert subjects(validation) <= subjects(later_validation)


@given(st.sets(st.integers(0, 500), min_size=2, max_size=5), st.sets(st.integers(501, 999), max_size=30))
def test_a_bundles_record_keeps_even_a_stand_in_on_its_side(people, more):
    sides = split_by_subject(eyes(people), 0.2)
    later = split_by_subject(eyes(people | more), 0.2, *({case.pixel_hash for case in side} for side in sides))
    assert all(subjects(before) <= subjects(after) for before, after in zip(sides, later, strict=True))


def test_the_share_is_as_asked():
    assert len(split_by_subject(eyes(range(2000)), 0.2)[1]) / 4000 == pytest.approx(0.2, abs=0.03)


def test_copies_of_a_photograph_stay_together():
    cases = [named(f"{copy}{n}", pixel_hash=str(n)) for n in range(40) for copy in "xy"]
    training, validation = ({case.pixel_hash for case in side} for side in split_by_subject(cases, 0.3))
    assert not training & validation


@pytest.mark.parametrize(
    ("left", "right", "other"),
    [
        ("12_left", "12_right", "13_left"),
        ("Image_01L", "Image_01R", "Image_02L"),
        ("p7/OS_2019", "p7/OD_2021", "p8/OD_2021"),
        ("left_eye_3", "right_eye_3", "left_eye_4"),
    ],
)
def test_two_eyes_are_joined_by_their_names(left, right, other):
    assert subject_of(named(left)) == subject_of(named(right)) != subject_of(named(other))


def test_unknown_subjects_are_mentioned_and_one_subject_is_refused(caplog):
    with pytest.raises(InputError, match="two subjects"):
        split_by_subject([named(f"1_{eye}") for eye in ("OD", "OS")], 0.2)
    assert "subjects of 2 images are unknown" in caplog.text
