import cv2
import nibabel
import numpy as np
import pytest
from PIL import Image

from retina_monai.errors import InputError
from retina_monai.io.artery_vein import is_artery_vein, read_artery_vein
from tests.io.samples import dicom, pillow, tiff
from tests.phantoms import dice, phantom

PHOTOGRAPH, VESSELS = phantom(0, (600, 640))
CLASSES = (VESSELS * np.digitize(np.arange(640), [0, 300, 500])).astype(np.uint8)
BLACK, WHITE, RED, GREEN, BLUE = (0, 0, 0), (255, 255, 255), (255, 0, 0), (0, 255, 0), (0, 0, 255)


def painted(*colours):
    return np.array(colours, np.uint8)[CLASSES]


USUAL = painted(BLACK, RED, BLUE, GREEN)
EXACT = {
    "usual colours": pillow(USUAL, "PNG"),
    "white is uncertain": pillow(painted(BLACK, RED, BLUE, WHITE), "PNG"),
    "magenta is both": pillow(painted(BLACK, RED, BLUE, (255, 0, 255)), "BMP"),
    "a paint program's colours": pillow(painted(BLACK, (237, 28, 36), (63, 72, 204), (34, 177, 76)), "PNG"),
    "on white": pillow(painted(WHITE, RED, BLUE, GREEN), "PNG"),
    "palette": pillow(Image.fromarray(USUAL).quantize(4), "GIF"),
    "a layer over the photograph": pillow(
        np.dstack([np.where(VESSELS[..., None], USUAL, PHOTOGRAPH), VESSELS * np.uint8(255)]), "PNG"
    ),
    "16-bit colours": tiff(USUAL * np.uint16(257)),
    "colours of 0 and 1": tiff(USUAL // 255),
    "numbers": pillow(CLASSES, "PNG"),
    "numbers as floats": tiff(CLASSES.astype(np.float32)),
    "numbers in NIfTI": nibabel.Nifti1Image(CLASSES.T[..., None].astype(np.int16), np.eye(4)).to_bytes(),
    "numbers in DICOM": dicom(CLASSES, "MONOCHROME2"),
}


@pytest.mark.parametrize("name", EXACT)
def test_every_form_gives_the_same_classes(stored, name):
    label = read_artery_vein(stored(EXACT[name]), PHOTOGRAPH.shape)
    assert np.array_equal(label.arteries + 2 * label.veins + 3 * label.unknown, CLASSES)
    assert np.array_equal(label.vessels, VESSELS)
    assert label.disc is None
    assert is_artery_vein(stored(EXACT[name]))


@pytest.mark.parametrize(
    "data",
    [pillow(USUAL, "JPEG", quality=85), pillow(cv2.resize(cv2.resize(USUAL, (900, 850)), (640, 600)), "PNG")],
    ids=["JPEG", "resized"],
)
def test_blurred_edges_are_cut_halfway(stored, data):
    label = read_artery_vein(stored(data))
    assert min(dice(label.arteries, CLASSES == 1), dice(label.veins, CLASSES == 2)) > 0.9


@pytest.mark.parametrize("veins", [painted(BLACK, BLACK, BLUE, BLACK), CLASSES * (CLASSES == 2)])
def test_one_kind_alone_is_read_but_could_be_a_plain_mask(stored, veins):
    path = stored(pillow(veins, "PNG"))
    label = read_artery_vein(path)
    assert np.array_equal(label.veins, CLASSES == 2)
    assert np.array_equal(label.vessels, label.veins)
    assert not is_artery_vein(path)


def test_class_four_is_the_disc(stored):
    classes = cv2.circle(CLASSES.copy(), (200, 300), 40, 4, cv2.FILLED)
    label = read_artery_vein(stored(pillow(classes, "PNG")))
    assert np.array_equal(label.disc, classes == 4)
    assert not (label.vessels & label.disc).any()


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (VESSELS * np.uint8(255), "grey values from 0 to 255"),
        (CLASSES * np.uint8(2), "grey values from 0 to 6"),
        (CLASSES / np.float32(3), "grey values"),
        (np.where(VESSELS, np.nan, 0), "not finite"),
        (CLASSES + np.uint8(1), "most of the retina"),
        (painted(BLACK, (255, 0, 255), (0, 255, 255), WHITE), "other colours"),
        (painted(BLACK, GREEN, GREEN, GREEN), "other colours"),
        (painted(BLACK, RED, GREEN, GREEN), "other colours"),
        (PHOTOGRAPH, "many shades"),
    ],
)
def test_what_is_neither_is_refused(stored, pixels, cause):
    with pytest.raises(InputError, match=cause):
        read_artery_vein(stored(tiff(pixels)))
    assert not is_artery_vein(stored(tiff(pixels)))


def test_a_label_of_another_size_is_refused(stored):
    with pytest.raises(InputError, match="640 x 600 px"):
        read_artery_vein(stored(EXACT["numbers"]), (100, 100))


@pytest.mark.parametrize("name", ["HRF/av/07_dr_AVmanual.png", "LES-AV/av/111.png"])
def test_published_labels(real_data, name):
    label, colours = read_artery_vein(real_data / name), np.asarray(Image.open(real_data / name).convert("RGB")) > 127
    assert np.array_equal(np.dstack([label.arteries, label.unknown, label.veins]), colours)
