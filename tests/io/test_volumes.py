"""NIfTI and NRRD as inputs."""

import gzip

import nibabel
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk

from retina_monai.errors import InputError
from retina_monai.io.photograph import read_photograph
from tests.io.samples import GREY, GREY_AS_RGB, RGB, difference

XYC = np.ascontiguousarray(RGB.swapaxes(0, 1))


def nifti(array, version=nibabel.Nifti1Image):
    return version(array, np.eye(4)).to_bytes()


@pytest.mark.parametrize("suffix", [".nii", ".nii.gz", ".nrrd"])
@pytest.mark.parametrize(
    "array", [RGB, RGB[None], np.float32(RGB / 255), GREY, GREY[None], np.uint16(GREY[:, None]) * 16]
)
def test_what_itk_writes(tmp_path, read, suffix, array):
    path, is_colour = tmp_path / f"a{suffix}", array.shape[-1] == 3
    sitk.WriteImage(sitk.GetImageFromArray(array, isVector=is_colour), path, useCompression=array.ndim == 3)
    picture = read_photograph(path)
    assert difference(picture.pixels, RGB if is_colour else GREY_AS_RGB) < 0.3
    assert picture.um_per_px is None
    with pytest.raises(InputError, match="cut short"):
        read(path.read_bytes()[:-100])


@pytest.mark.parametrize("array", [XYC, XYC[:, :, None], RGB.T, XYC.view([(name, "u1") for name in "RGB"])])
def test_colour_on_any_axis(read, array):
    assert np.array_equal(read(nifti(array)).pixels, RGB)
    assert np.array_equal(read(gzip.compress(nifti(array, nibabel.Nifti2Image))).pixels, RGB)


@pytest.mark.parametrize("array", [XYC, RGB.T])
def test_a_bare_nrrd(tmp_path, array):
    nrrd.write(str(tmp_path / "a.nrrd"), array)
    assert np.array_equal(read_photograph(tmp_path / "a.nrrd").pixels, RGB)


@pytest.mark.parametrize("encoding", ["raw", "ascii", "gzip", "bzip2"])
def test_every_encoding_of_nrrd(tmp_path, read, encoding):
    nrrd.write(str(path := tmp_path / "a.nrrd"), GREY.T.astype(">u2") * 16, {"encoding": encoding})
    assert difference(read(path.read_bytes() + b"\n").pixels, GREY_AS_RGB) < 0.3


@pytest.mark.parametrize(("suffix", "count"), [(".nii", 2), (".nii", 4), (".nrrd", 2), (".nrrd", 3)])
def test_slices_are_refused(tmp_path, suffix, count):
    sitk.WriteImage(sitk.GetImageFromArray(np.stack([GREY] * count)), tmp_path / f"a{suffix}")
    with pytest.raises(InputError, match=f"{count} frames"):
        read_photograph(tmp_path / f"a{suffix}")


def test_refusals_by_the_header_alone(read):
    header = nibabel.Nifti1Header()
    header.set_data_shape((20_000, 20_000))
    fields = b"NRRD0004\ntype: uint8\ndimension: 2\nsizes: 20000 20000\nencoding: raw\n"
    for data in (header.binaryblock + bytes(4), fields + b"\n"):
        with pytest.raises(InputError, match="200 megapixels"):
            read(data)
    with pytest.raises(InputError, match="another file"):
        read(fields + b"data file: a.raw\n")
