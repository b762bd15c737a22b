from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import retina_monai
from retina_monai.bundle.locate import SHIPPED
from retina_monai.bundle.workflow import open_workflow
from retina_monai.datasets import find_cases
from retina_monai.io.artery_vein import read_artery_vein
from retina_monai.io.photograph import read_photograph
from tests.anatomy.drawings import eye
from tests.phantoms import dice, load_mask


@pytest.fixture(scope="module")
def anatomist():
    return open_workflow(SHIPPED / "anatomy", "inference", {"device": "cpu"}).parser.get_parsed_content("anatomist")


def found_in(image):
    return retina_monai.segment(image, anatomy=True, device="cpu")


@pytest.mark.parametrize("zoom", [1, 4])
def test_a_drawn_eye_comes_back_on_its_own_pixels(zoom):
    rgb, arteries, veins, disc, fovea = eye()
    found = found_in(cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC))
    middles = np.s_[zoom // 2 :: zoom, zoom // 2 :: zoom]
    assert np.array_equal(found.arteries | found.veins, found.mask)
    assert found.arteries[middles][arteries].mean() > 3 * found.veins[middles][arteries].mean()
    assert found.veins[middles][veins].mean() > 3 * found.arteries[middles][veins].mean()
    assert dice(found.disc[middles], disc) > 0.9
    assert np.divide(found.fovea, zoom) == pytest.approx(fovea, abs=5)
    assert found.landmarks["eye_found"] == "L"
    assert "grey" not in found.findings.flags


@pytest.mark.parametrize("tint", [(1, 1, 1), (0, 1, 0), (1, 0.8, 0.55)])
def test_a_photograph_of_one_tint_is_flagged(tint):
    assert "grey" in found_in((eye()[0][..., 1:2] * tint).astype(np.uint8)).findings.flags


def test_an_empty_field_has_no_landmarks_and_says_so(anatomist):
    plain = retina_monai.segment((eye()[0].any(axis=2)[..., None] * [180, 95, 45]).astype(np.uint8), device="cpu")
    found = anatomist(plain.picture, plain.field, np.zeros_like(plain.mask))
    assert not any(layer.any() for layer in found.layers.values())
    assert not found.points
    assert "disc" in found.findings.message and "fovea" in found.findings.message


def test_threads_can_share_it(anatomist):
    def arteries(plain):
        return anatomist(plain.picture, plain.field, plain.mask).layers["arteries"]

    jobs = [retina_monai.segment(eye(seed)[0], device="cpu") for seed in range(3)]
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(list(pool.map(arteries, jobs)), list(map(arteries, jobs)))


def test_cameras_that_it_never_learned_from(real_data):
    cases = [case for case in find_cases(real_data / "anatomy.csv") if case.split == "validation"]
    for case in cases[::6]:
        found = found_in(read_photograph(case.image).pixels)
        if "disc" in case.labels:  # a wider circle, which checks the place
            centres = (np.argwhere(mask).mean(axis=0) for mask in (found.disc, load_mask(case.labels["disc"])))
            assert np.linalg.norm(np.subtract(*centres)) < 0.03 * found.field.diameter
        else:
            label = read_artery_vein(case.labels["artery_vein"])
            assert min(dice(found.arteries, label.arteries), dice(found.veins, label.veins)) > 0.6
