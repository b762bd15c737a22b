import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st

import retina_monai
from retina_monai.imaging.fov import find_fov
from retina_monai.io.photograph import read_photograph
from tests.phantoms import dice, disc, phantom

EYE, FIELD = phantom()[0], disc((400, 480), (200, 240), 190)
COLOURS = [(255, 255, 255), (128, 128, 128), (30, 30, 30), (0, 0, 0), (40, 70, 140)]


def framed(image, box, colour):
    page = np.full_like(image, colour)
    page[box] = image[box]
    return page


def assert_field(image, truth, diameter=380):
    found = find_fov(image)
    assert found.is_scale_known and found.aspect == 1
    assert found.diameter == pytest.approx(diameter, rel=0.02)
    assert dice(found.mask(truth.shape), truth) > 0.98
    return found.mask(truth.shape)


@given(st.sampled_from(COLOURS), st.integers(40, 100), st.integers(300, 400), st.sampled_from([0, 3, 62]))
def test_bars_and_borders_of_any_colour_are_not_retina(colour, top, bottom, left):
    box = np.s_[top:bottom, left : 480 - left]
    found = assert_field(framed(EYE, box, colour), framed(FIELD, box, False))
    is_like_the_surround = colour[1] <= 30  # which the outline may overlap a little, as it does at the rim
    assert is_like_the_surround or np.array_equal(found, framed(found, box, False))


def test_a_screenshots_window_is_not_retina():
    margins = ((90, 50), (260, 30))
    screen = np.pad(EYE[60:340], (*margins, (0, 0)), constant_values=235)
    screen[:30], screen[90:-50, :240] = (40, 70, 140), 200
    for row in range(20, 420, 45):
        cv2.putText(screen, "File  Edit  View", (8, row), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (0, 0, 0), 2)
    assert_field(screen, np.pad(FIELD[60:340], margins))


def test_lines_drawn_on_the_retina_are_no_frame():
    grid = EYE.copy()
    grid[120:122] = grid[:, 300:302] = 255
    assert_field(grid, FIELD)


def test_a_crop_within_a_border_is_all_retina():
    found = find_fov(np.pad(EYE[100:300, 140:340], ((30, 30), (2, 70), (0, 0)), constant_values=255))
    assert not found.is_scale_known
    assert [*found.outline.min(axis=0), *found.outline.max(axis=0)] == pytest.approx([3, 31, 201, 229], abs=1)


def test_the_remnant_of_a_caption_is_not_marked_as_vessel():
    clean = skimage.data.retina()[200:1200]
    cropped = clean.copy()
    cropped[-4:] = 0
    cropped[-3:-1] = 255 * np.random.default_rng(0).integers(2, size=(clean.shape[1], 1))
    before, after = (retina_monai.segment(image).mask for image in (clean, cropped))
    assert not after[-4:].any()
    assert after[-20:].sum() < 1.1 * before[-20:].sum() and dice(before, after) > 0.93


def test_a_real_remnant_is_left_out_and_a_dark_line_of_one_pixel_is_not(real_data):
    def rows(name):
        return np.percentile(find_fov(read_photograph(real_data / name).pixels).outline[:, 1], [0, 100])

    assert rows("clinic/1312_OI_f_3.jpg") == pytest.approx([0, 994], abs=2)  # its last 4 rows are the frame
    assert rows("ARIA/train/images/529.tif") == pytest.approx([0, 576])
