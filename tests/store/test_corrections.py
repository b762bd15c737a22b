"""Corrections that meet each other, copies and renames."""

import os

import numpy as np
import pytest

from retina_monai.errors import InputError
from retina_monai.io.files import read_picture
from retina_monai.io.labels import check_no_other_paint, read_mask
from tests.phantoms import save
from tests.store.study import Study, mask_of


@pytest.fixture
def study(tmp_path):
    study = Study(tmp_path / "study")
    study.put(p__a=1, p__b=2)
    study.segment("p")
    return study


def label(study, correction, seconds_ago=0):
    path = save(study.root / "p/labels/final/a.png", mask_of(1, correction))
    os.utime(path, (path.stat().st_mtime - seconds_ago,) * 2)


@pytest.mark.parametrize("was_seen", [True, False])
def test_a_final_label_never_passes_to_another_photograph_of_that_name(study, was_seen):
    label(study, 5, seconds_ago=10)
    if was_seen:
        study.segment("p")
        study.correct("a_vessels.png", 1, 6)
    study.put(p__a=2, p__b=1)
    study.segment("p")
    assert study.shown() == {"a.bmp": (2, 0), "b.bmp": (1, 6 * was_seen)}


def test_an_older_label_does_not_replace_a_newer_edit(study):
    label(study, 5, seconds_ago=10)
    study.correct("a_vessels.png", 1, 6)
    study.segment("p")
    assert study.shown()["a.bmp"] == (1, 6)


def test_copies_of_a_photograph_share_a_correction_unless_they_have_their_own(study):
    study.put(p__copy=1, p__third=1)
    study.segment("p")
    for correction in (5, 6):
        study.correct("a_vessels.png", 1, correction)
        study.segment("p")
        assert study.shown()["copy.bmp"] == (1, correction)
    study.correct("third_vessels.png", 1, 7)
    study.segment("p")
    assert (study.shown()["a.bmp"], study.shown()["third.bmp"]) == ((1, 6), (1, 7))


def test_masks_that_are_renamed_along_with_their_photographs_keep_their_corrections(tmp_path):
    study = Study(tmp_path)
    study.out = tmp_path / "p"
    study.put(p__v1__a=1)
    study.segment("p")
    study.correct("v1/a_vessels.png", 1, 5)
    (tmp_path / "p/v1").rename(tmp_path / "p/visit1")
    assert [row["mask"] for row in study.segment("p")] == ["visit1/a_vessels.png"]
    assert study.shown() == {"visit1/a.bmp": (1, 5)}


@pytest.mark.parametrize(("paint", "status"), [((255, 0, 0), "failed"), ((1, 1, 1), "failed"), ((255, 255, 255), "ok")])
def test_a_small_stroke_counts_or_is_refused(tmp_path, paint, status):
    pixels = np.zeros((400, 400, 3), np.uint8)
    pixels[100:140], pixels[300:303, 10:30] = 255, paint
    path = save(tmp_path / "mask.png", pixels)
    if status == "ok":
        check_no_other_paint(read_picture(path), read_mask(path))
        assert read_mask(path)[301, 20]
    else:
        with pytest.raises(InputError, match="another colour or value"):
            check_no_other_paint(read_picture(path), read_mask(path))
