import numpy as np
import pytest
from scipy.special import logit

from retina_monai.anatomy import lessons, maps
from retina_monai.anatomy.lessons import Truth
from retina_monai.anatomy.reading import read_maps
from tests.anatomy.drawings import ellipse, line, round_field

SHAPE = (767, 768)
FIELD = round_field(SHAPE, 384)
FOV = FIELD.mask(SHAPE).view(np.uint8)
ARTERY, VEIN = line((150, 380), (600, 100), shape=SHAPE), line((150, 400), (600, 660), shape=SHAPE)


def blob(centre, radius=55):
    return ellipse(SHAPE, centre, (radius, radius))


def taught(planes, points, teacher=None):
    truth = Truth({name: mask * np.uint8(255) for name, mask in planes.items()}, points)
    return lessons.stack(lessons.from_labels(truth, (384, 384), 768), teacher or {}, FOV)


def perfect_logits(disc, fovea):
    """What a network would give that had learned its lessons by heart."""
    targets, _ = taught({"arteries": ARTERY, "veins": VEIN, "disc": disc}, {"fovea": np.array(fovea)})
    return logit((targets / np.float32(255)).clip(1e-3, 1 - 1e-3))


def read(logits):
    return read_maps(logits, ARTERY | VEIN, FIELD)


def test_labels_come_back_from_the_maps_that_they_teach():
    found = read(perfect_logits(blob((130.3, 390.6)), (410.2, 400.7)))
    assert [*found.disc.centre, found.disc.diameter] == pytest.approx([130.3, 390.6, 110], abs=0.3)
    assert found.fovea == pytest.approx([410.2, 400.7], abs=0.5)
    assert (found.division.odds[ARTERY] > 0).all()
    assert (found.division.odds[VEIN] < 0).all()
    assert not found.reasons


@pytest.mark.parametrize(("x", "side"), [(-30, "R"), (800, "L")])
def test_a_fovea_out_of_view_is_empty_but_tells_the_side(x, side):
    found = read(perfect_logits(blob((384, 384), 80), (x, 400)))
    assert (found.fovea, found.side) == (None, side)
    assert "fovea" in found.reasons[0]


@pytest.mark.parametrize(
    ("disc", "reason"),
    [
        (blob((130, 390)) | blob((600, 300)), "more than one"),
        (blob((130, 390), 12), "not of its size"),
        (blob((-35, 390)), "too little"),
        (blob((-200, 390)), "no optic disc"),
    ],
)
def test_a_doubtful_disc_is_empty(disc, reason):
    found = read(perfect_logits(disc, (410, 400)))
    assert found.disc is None
    assert reason in found.reasons[0]


def test_a_teachers_raw_maps_keep_their_doubts():
    logits = np.full((maps.MAP_COUNT, 384, 384), logit(0.4), np.float32)
    targets, weights = taught({}, {}, lessons.from_maps(logits, ARTERY * np.uint8(255)))
    assert (targets == 102).all()
    assert weights[maps.ARTERY, 120, 187] and not weights[maps.ARTERY, 265, 187]  # on the mask, and off it


def test_a_label_teaches_only_its_own_map_and_a_teacher_the_others():
    logits, own = perfect_logits(blob((130, 390)), (410, 400)), {"disc": blob((600, 300))}
    _, weights = taught(own, {})
    assert weights.any(axis=(1, 2)).tolist() == [index == maps.DISC for index in range(maps.MAP_COUNT)]
    targets, weights = taught(own, {}, lessons.from_teacher(read(logits), logits, (ARTERY | VEIN) * np.uint8(255), 768))
    assert weights.any(axis=(1, 2)).all()
    assert (targets[maps.DISC, 150, 300], targets[maps.DISC, 195, 65]) == (255, 0)
    assert targets[maps.FOVEA, 200, 205] > 250
