"""How bright a photograph was, whatever was done to bring it to 8 bits."""

import imagecodecs
import nibabel
import numpy as np
import pytest
from skimage.data import retina

from retina_monai.imaging.flags import assess
from retina_monai.imaging.fov import find_fov
from retina_monai.io.labels import read_mask
from tests.io.samples import GREY, GREY_AS_RGB, dicom, difference, pillow, tiff


def ppm(values, white):
    return b"P5 # 1 2 3\n160 120 %d\n" % white + values.astype(">u2" if white > 255 else "u1").tobytes()


# Each stores values of 12 bits, and has what it says that white is.
FORMS = {
    "DICOM": (lambda values: dicom(values, "MONOCHROME2", 12), 4095),
    "DICOM, inverted": (lambda values: dicom(4095 - values, "MONOCHROME1", 12), 4095),
    "DICOM of 16 bits": (lambda values: dicom(values, "MONOCHROME2", 16), 65535),
    "packed TIFF": (lambda values: tiff(values, bitspersample=12), 4095),
    "TIFF with MaxSampleValue": (lambda values: tiff(values, extratags=[(281, "H", 1, 4095)]), 4095),
    "TIFF with its peak there": (lambda values: tiff(values, extratags=[(281, "H", 1, int(values.max()))]), 65535),
    "PPM": (lambda values: ppm(values, 4095), 4095),
    "JPEG": (lambda values: imagecodecs.jpeg8_encode(values, 95, bitspersample=12), 4095),
    "JPEG 2000": (lambda values: imagecodecs.jpeg2k_encode(values, bitspersample=12), 4095),
    "AVIF": (lambda values: imagecodecs.avif_encode(values, 95, speed=10, bitspersample=12), 4095),
    "AVIF of 10 bits": (lambda values: imagecodecs.avif_encode(values // 4, 95, speed=10, bitspersample=10), 4095),
    "PNG": (lambda values: pillow(values, "PNG"), 65535),
    "PNG, scaled": (lambda values: pillow(values * 16, "PNG"), 4095),
    "NIfTI": (lambda values: nibabel.Nifti1Image(values.T.astype(np.int16), np.eye(4)).to_bytes(), 65535),
    "floats to 1": (lambda values: tiff(np.float32(values / 4095)), 4095),
    "floats to 4095": (lambda values: tiff(np.float32(values * 2)), 65535 / 2),
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("brightness", [1, 0.25, 0.1])
def test_brightness_is_a_share_of_the_stated_white(read, name, brightness):
    encode, white = FORMS[name]
    values = np.uint16(GREY * 16.0 * brightness)
    picture = read(encode(values))
    assert picture.pixels.mean() / 255 * picture.exposure_factor == pytest.approx(values.mean() / white, rel=0.03)


SHALLOW = {
    "TIFF": lambda values: tiff(values, bitspersample=4),
    "PPM": lambda values: ppm(values, 15),
    "JPEG 2000": lambda values: imagecodecs.jpeg2k_encode(values, bitspersample=4),
    "DICOM": lambda values: dicom(values, "MONOCHROME2", 4),
}


@pytest.mark.parametrize("name", SHALLOW)
def test_four_bits_fill_the_range(read, stored, name):
    picture = read(SHALLOW[name](GREY >> 4))
    assert difference(picture.pixels, (GREY_AS_RGB >> 4) * 17) == 0
    assert picture.exposure_factor == 1
    assert np.array_equal(read_mask(stored(SHALLOW[name](np.uint8(GREY > 100)))), GREY > 100)


def test_exposure_follows_the_light_and_flags_do_not(read):
    rgb, seen = retina(), []
    for brightness in (16, 4):
        picture = read(tiff(rgb * np.uint16(brightness)))
        seen.append(assess(picture.pixels, find_fov(picture.pixels), picture.exposure_factor))
    bright, dark = seen
    assert dark.values["exposure"] == pytest.approx(bright.values["exposure"] / 4, rel=0.03)
    assert dark.flags == bright.flags == {}
