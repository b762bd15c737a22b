from pathlib import Path

import cv2
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from retina_monai.core.case import Case
from retina_monai.datasets import split_by_subject, subjects_of
from retina_monai.datasets.identity import identified
from retina_monai.errors import InputError
from tests.phantoms import phantom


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
    one, two, three = subjects_of([named(left), named(right), named(other)])
    assert one == two != three


def test_unknown_subjects_are_mentioned_and_one_subject_is_refused(caplog):
    with pytest.raises(InputError, match="two subjects"):
        split_by_subject([named(f"1_{eye}") for eye in ("OD", "OS")], 0.2)
    assert "subjects of 2 images are unknown" in caplog.text


@pytest.mark.parametrize(
    "people",
    [
        ["visit1/12_left visit2/12_left visit2/12_right", "visit1/13_left"],
        ["left/007 right/007", "left/008"],
        ["visit1/left/007 visit2/right/007", "visit1/left/008"],
        ["site2/left/007 site2/right/007", "site2/left/008"],
        ["2019/left/007 2021/left/007", "2019/left/008"],
        ["visit1_left_007 visit2_right_007", "visit1_left_008"],
        ["spring/12_left autumn/12_right", "spring/13_left", "autumn/14_left"],
        ["2019/12 2021/12", "2019/13", "2021/14"],
        ["12_v1_OD 12_v2_OS 12_2019-03-01_OD 12_20210301_OS 12_baseline", "13_v1_OD"],
        ["p7/visit1/left p7/visit2/right p7/extra patient_007_macula", "p8/visit1/left"],
        ["12/left/a1 12/right/b2", "13/left/c3"],
        ["smith/visit1/left smith/visit2/right", "jones/visit1/left"],
        ["11/1 11/2", "12/1 12/2", "13/1 13/2"],
        ["20190301_left_1 20190301_right_2", "20190302_left_1"],
        ["12_p1", "13_p1", "1_A", "1_D", "eye0", "eye1"],
    ],
)
def test_names_are_read_as_a_person_would(people):
    truth = [person for person, names in enumerate(people) for _ in names.split()]
    found = subjects_of([named(name) for names in people for name in names.split()])
    assert len(set(zip(truth, found, strict=True))) == len(set(found)) == len(people)


def test_the_names_that_decide_a_side_stay_as_they_were():
    ids = ["12_left", "images/13_OD_2", "eye_left_3", "14_visit1", "A-b", "left/007"]
    assert subjects_of(list(map(named, ids))) == ["12", "images/13", "eye_3", "14_visit1", "a-b", "007"]


def test_a_resized_copy_joins_its_original():
    eyes = [phantom(seed)[0] for seed in range(3)]
    pictures = [*eyes, cv2.resize(eyes[1], None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)]
    assert subjects_of([identified(named(name), rgb) for name, rgb in zip("abcd", pictures, strict=True)]) == [*"abcb"]
