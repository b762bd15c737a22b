import cv2
import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from retina_monai.errors import InputError
from retina_monai.io.labels import read_label, read_mask
from tests.io.samples import pillow, tiff
from tests.phantoms import dice, disc, phantom

PHOTOGRAPH, TRUTH = phantom(0, (600, 640))
WHITE = TRUTH * np.uint8(255)
FOV = disc(TRUTH.shape, (300, 320), 285)
SIDES = TRUTH * (1 + (np.arange(640) > 320))
THIN = np.zeros((100, 100), int)
THIN[10], THIN[50] = 1, 2


def painted(*colours, classes=TRUTH):
    return np.array(colours, np.uint8)[classes.astype(int)]


def indexed(*colours):
    image = Image.fromarray(TRUTH.astype(np.uint8))
    image.putpalette(np.ravel(colours).tolist())
    return image


EXACT = {
    **{f"one bit {kind}": pillow(TRUTH, kind) for kind in ("PNG", "TIFF", "BMP", "PPM", "GIF")},
    **{f"palette {kind}": pillow(indexed((68, 1, 84), (253, 231, 36)), kind) for kind in ("PNG", "GIF", "TIFF", "BMP")},
    **{name: tiff(TRUTH.astype(name)) for name in ("uint8", "uint16", "int64", "float32")},
    "fax": pillow(TRUTH, "TIFF", compression="group4"),
    "white is zero": tiff(~TRUTH, photometric="miniswhite"),
    "16 bits": pillow(TRUTH * np.uint16(65535), "PNG"),
    "-1 and 1": tiff(TRUTH * np.int8(2) - 1),
    "blue on black": pillow(painted((0, 0, 0), (0, 0, 128)), "PNG"),
    "red on blue": pillow(painted((0, 0, 255), (255, 0, 0)), "PNG"),
    "black layer": pillow(painted((0, 0, 0, 0), (0, 0, 0, 255)), "PNG"),
    "faint layer": pillow(painted((255, 255, 255, 0), (255, 0, 0, 90)), "PNG"),
    "palette layer": pillow(indexed((255, 255, 255), (0, 0, 0)), "GIF", transparency=0),
    "opaque": pillow(painted((0, 0, 0, 255), (255, 255, 255, 255)), "PNG"),
    "clear outside the field": pillow(np.dstack([WHITE, FOV * np.uint8(255)]), "PNG"),
    "nifti": nibabel.Nifti1Image(TRUTH.T[..., None].astype(np.float32), np.eye(4)).to_bytes(),
}


@pytest.mark.parametrize("name", EXACT)
def test_every_encoding_gives_the_same_label(stored, name):
    assert np.array_equal(read_label(stored(EXACT[name]), FOV), TRUTH)


@given(st.sets(st.integers(0, 65535), min_size=2, max_size=2))
def test_any_two_values(stored, values):
    assert np.array_equal(read_label(stored(tiff(np.array(sorted(values), np.uint16)[TRUTH * 1]))), TRUTH)


def test_a_slicer_label(tmp_path):
    sitk.WriteImage(sitk.GetImageFromArray(TRUTH[None].astype(np.int16)), tmp_path / "a.seg.nrrd", useCompression=True)
    assert np.array_equal(read_label(tmp_path / "a.seg.nrrd", FOV), TRUTH)


@pytest.mark.parametrize("quality", [30, 75, 95])
@pytest.mark.parametrize("colours", [(0, 255), (40, 200), ((0, 0, 0), (255, 0, 0)), ((68, 1, 84), (253, 231, 36))])
def test_jpeg(stored, quality, colours):
    assert dice(read_label(stored(pillow(painted(*colours), "JPEG", quality=quality))), TRUTH) > 0.9


@pytest.mark.parametrize("scale", [0.3, 0.5, 0.77, 2, 3.1])
@pytest.mark.parametrize("method", [cv2.INTER_AREA, cv2.INTER_LINEAR, cv2.INTER_CUBIC])
def test_grey_edges_are_cut_halfway(stored, scale, method):
    grey = cv2.resize(WHITE, None, fx=scale, fy=scale, interpolation=method)
    assert np.array_equal(read_label(stored(tiff(grey))), grey > 127)
    if scale < 1:
        assert np.array_equal(read_label(stored(pillow(np.dstack([0 * grey, grey]), "PNG"))), grey > 127)


def test_a_few_stray_pixels_are_no_class(stored):
    label = WHITE.copy()
    label[:2, :3] = 7
    assert np.array_equal(read_label(stored(tiff(label))), TRUTH)


CLASSES = {
    "indices": pillow(painted(0, 1, 2, classes=SIDES), "PNG"),
    "greys": pillow(painted(0, 128, 255, classes=SIDES), "PNG"),
    "thin greys": pillow(painted(0, 128, 255, classes=THIN), "PNG"),
    "ignored rim": pillow(painted(0, 1, 255, classes=TRUTH + 2 * ~FOV), "PNG"),
    "grey field": pillow(painted(0, 100, 255, classes=TRUTH * 1 + FOV), "JPEG"),
    "greys in a jpeg": pillow(painted(0, 128, 255, classes=SIDES), "JPEG", quality=90),
    "arteries and veins": pillow(painted((0, 0, 0), (255, 0, 0), (0, 0, 255), classes=SIDES), "PNG"),
    "the same in a jpeg": pillow(painted((0, 0, 0), (255, 0, 0), (0, 0, 255), classes=SIDES), "JPEG"),
    "the same as a layer": pillow(painted((0, 0, 0, 0), (255, 0, 0, 255), (0, 0, 255, 255), classes=SIDES), "PNG"),
    "photograph": pillow(PHOTOGRAPH, "JPEG"),
}


@pytest.mark.parametrize("name", CLASSES)
def test_more_than_two_values_are_refused(stored, name):
    with pytest.raises(InputError, match=r"classes|many shades|most of the retina"):
        read_label(stored(CLASSES[name]), FOV if name == "photograph" else None)


@pytest.mark.parametrize("label", [~TRUTH, FOV, np.ones_like(FOV)])
def test_a_label_of_mostly_vessel_is_refused_but_is_a_mask(stored, label):
    path = stored(pillow(label, "PNG"))
    assert np.array_equal(read_mask(path), label)
    with pytest.raises(InputError, match="most of the retina"):
        read_label(path, FOV)


def test_empty_misfitting_and_undefined_labels(stored):
    assert not read_label(stored(pillow(0 * WHITE, "PNG"))).any()
    with pytest.raises(InputError, match=r"600 x 640 px.*640 x 600 px"):
        read_label(stored(pillow(WHITE.T, "PNG")), FOV)
    with pytest.raises(InputError, match="not finite"):
        read_label(stored(tiff(np.where(TRUTH, 1, np.nan))))
