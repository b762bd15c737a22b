import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st

from retina_monai.imaging.fov import find_fov
from retina_monai.io.labels import read_mask
from retina_monai.io.photograph import read_photograph
from tests.phantoms import dice, disc


def retina_on(fov, surround=(0, 0, 0), colour=(180, 90, 40)):
    noise = np.random.default_rng(0).normal(0, 1, (*fov.shape, 3))
    return np.clip(np.where(fov[..., None], colour + noise, surround), 0, 255).astype(np.uint8)


def assert_found(image, fov, diameter):
    found = find_fov(image)
    assert found.is_scale_known
    assert found.diameter == pytest.approx(diameter, rel=0.015)
    assert dice(found.mask(fov.shape), fov) > 0.985


@given(st.floats(0.25, 0.6), st.floats(0.4, 0.6), st.floats(0.35, 0.65), st.sampled_from([(480, 640), (700, 500)]))
def test_any_circle_is_found_whole_or_cut_by_the_frame(size, row, column, shape):
    fov = disc(shape, (row * shape[0], column * shape[1]), size * min(shape))
    assert_found(retina_on(fov), fov, 2 * size * min(shape))


@pytest.mark.parametrize("surround", [(255, 255, 255), (128, 128, 128), (20, 30, 25), (30, 60, 200)])
def test_the_surround_may_have_any_colour(surround):
    fov = disc((500, 600), (250, 280), 230)
    assert_found(retina_on(fov, surround), fov, 460)


def test_a_black_photograph_on_a_white_page():
    fov = disc((700, 900), (330, 400), 220)
    image = retina_on(fov)
    image[:80] = image[600:] = image[:, :150] = image[:, 680:] = 255
    assert_found(image, fov, 440)


@pytest.mark.parametrize("angle", [0, 30])
def test_straight_cuts_inside_the_frame_are_not_retina(angle):
    rows, columns = np.ogrid[-300:300, -300:300]
    fov = disc((600, 600), (300, 300), 280)
    fov &= np.abs(rows * np.cos(np.radians(angle)) + columns * np.sin(np.radians(angle))) < 200
    assert_found(retina_on(fov), fov, 560)


def test_text_a_notch_and_a_dim_exposure_change_nothing():
    fov = disc((600, 800), (300, 400), 280)
    image = retina_on(fov, colour=(14, 7, 3))
    cv2.putText(image, "DOE^JANE 2024-01-01", (5, 40), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 2)
    cv2.rectangle(image, (590, 85), (620, 115), (14, 7, 3), -1)
    assert_found(image, fov, 560)


def test_a_rim_in_the_corners_alone_gives_the_scale():
    fov = disc((600, 600), (300, 300), 370)
    assert_found(retina_on(fov), fov, 740)


@pytest.mark.parametrize("box", [np.s_[400:1000, 400:1000], np.s_[480:800, 90:420], np.s_[400:900, 120:700, 1:2]])
def test_a_crop_is_all_retina_and_its_disc_is_no_rim(box):
    crop = np.ascontiguousarray(np.broadcast_to(skimage.data.retina()[box], (*skimage.data.retina()[box].shape[:2], 3)))
    found = find_fov(crop)
    assert not found.is_scale_known
    assert found.mask(crop.shape).all()


@pytest.mark.parametrize(
    ("image", "mask"),
    [("HRF/images/01_dr.JPG", "HRF/mask/01_dr_mask.tif"), ("HRF/images/03_h.jpg", "HRF/mask/03_h_mask.tif")],
)
def test_it_agrees_with_a_sets_own_masks(real_data, image, mask):
    truth = read_mask(real_data / mask)
    assert dice(find_fov(read_photograph(real_data / image).pixels).mask(truth.shape), truth) > 0.995


def test_stare_has_a_glowing_surround(real_data):
    for number in ("0001", "0002", "0003", "0005", "0077", "0139"):
        found = find_fov(read_photograph(real_data / f"STARE/stare-images/im{number}.ppm.gz").pixels)
        assert found.diameter == pytest.approx(650, abs=6)
