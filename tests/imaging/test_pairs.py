import cv2
import numpy as np
import pytest
import skimage.data

from retina_monai.errors import InputError
from retina_monai.imaging.fov import find_fov
from tests.phantoms import phantom

ONE, OTHER = (phantom(seed)[0][10:390, 50:430] for seed in (0, 1))
REAL = np.ascontiguousarray(skimage.data.retina()[::3, ::3])


def padded(image, rows, columns, level=0):
    return np.pad(image, (rows, columns, (0, 0)), constant_values=level)


PAIRS = {
    "apart": np.hstack([padded(ONE, (9, 9), (30, 30)), padded(OTHER, (9, 9), (30, 30))]),
    "touching": np.hstack([ONE, OTHER]),
    "overlapping": np.hstack([ONE[:, :-50], OTHER[:, 50:]]),
    "stacked and cut": np.vstack([ONE[50:-50], OTHER[50:-50]]),
    "small": np.hstack([ONE, padded(cv2.resize(OTHER, (150, 150)), (0, 230), (0, 0))]),
    "grey, on a page": np.hstack([padded(eye[..., [1, 1, 1]], (20, 20), (20, 20), 255) for eye in (ONE, OTHER)]),
    "squashed": cv2.resize(np.hstack([ONE, OTHER]), (400, 400)),
    "four": np.tile(np.hstack([ONE, OTHER]), (2, 1, 1)),
    "stereo, without rims": np.hstack([REAL[90:380, 110:350], REAL[92:382, 122:362]]),
    "with a crop": np.hstack([padded(ONE, (0, 0), (0, 40)), REAL[45:425, 150:350]]),
}


@pytest.mark.parametrize("layout", PAIRS)
def test_several_fields_are_refused(layout):
    with pytest.raises(InputError, match="two eyes or a stereo pair"):
        find_fov(PAIRS[layout])


@pytest.mark.parametrize("shadow", [np.s_[:, 170:200], np.s_[:70, 150:230], np.s_[180:220, :120]])
def test_a_shadow_does_not_make_two_fields_of_one(shadow):
    light = np.ones(ONE.shape[:2])
    light[shadow] = 0
    shaded = (ONE * cv2.GaussianBlur(light, None, 4)[..., None]).astype(np.uint8)
    assert find_fov(shaded).diameter == pytest.approx(380, rel=0.02)


def test_a_scan_beside_the_photograph_is_no_second_field():
    scan = np.dstack([skimage.data.gravel()[:380, :380]] * 3)
    assert find_fov(np.hstack([padded(ONE, (0, 0), (20, 20)), scan])).diameter == pytest.approx(380, rel=0.02)
