import numpy as np
import pytest

from retina_monai.errors import InputError
from retina_monai.io.photograph import pixel_hash, read_photograph
from tests.io.samples import RGB, difference, pillow


@pytest.mark.parametrize(
    "array",
    [RGB / 255, RGB.astype(int), np.float16(RGB / 255), (RGB * 257.0).astype(">u2"), np.int16(RGB * 257.0 - 32768)],
)
def test_any_number_type_gives_the_same_photograph(array):
    assert difference(read_photograph(array).pixels, RGB) < 0.1


@pytest.mark.parametrize("array", [RGB / RGB.max() * 1.02, RGB / RGB.max() * 260, (RGB - RGB.mean()) / RGB.std()])
def test_floats_outside_the_customary_ranges_keep_their_contrast(array):
    assert difference(read_photograph(array).pixels, RGB / RGB.max() * 255) < 1.5


def test_white_text_does_not_darken_twelve_bits():
    deep = RGB.astype(np.uint16) * 16
    deep[:4, :40] = 65535
    assert difference(read_photograph(deep).pixels[4:], RGB[4:]) < 0.3


def test_black_stays_black():
    assert not read_photograph(np.zeros((40, 40))).pixels.any()


@pytest.mark.parametrize(
    ("array", "cause"),
    [(np.moveaxis(RGB, 2, 0), "shape"), (RGB[:20], "too small"), (np.full((40, 40), np.nan), "not finite")],
)
def test_wrong_arrays_are_refused(array, cause):
    with pytest.raises(InputError, match=cause):
        read_photograph(array)


def test_the_hash_follows_the_pixels_not_the_format(read):
    hashes = [pixel_hash(read(pillow(*form)).pixels) for form in [(RGB, "PNG"), (RGB, "TIFF"), (RGB[::-1], "PNG")]]
    assert hashes[0] == hashes[1] != hashes[2]
