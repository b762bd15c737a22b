"""NIfTI in and out."""

import gzip
import math
from typing import Any

import nibabel
import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from retina_monai.errors import InputError
from retina_monai.io.axes import as_picture, picture_axes
from retina_monai.io.faults import damaged, silence
from retina_monai.io.limits import Metered
from retina_monai.io.picture import Header, Picture

RAS_LPS = np.diag([-1.0, -1, 1, 1])  # either way
MM_PER_UNIT = {1: 1000, 3: 0.001}  # metres and micrometres
SCANNER = 1
GEOMETRY = (
    *("pixdim", "xyzt_units", "qform_code", "quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y"),
    *("qoffset_z", "sform_code", "srow_x", "srow_y", "srow_z"),
)

silence("nibabel")


def decode(file: Metered) -> Picture:
    version: Any = nibabel.Nifti2Image if file.read(8)[4:] == b"n+2\0" else nibabel.Nifti1Image
    file.seek(0)
    image = version.from_file_map(version.make_file_map({"image": file}), mmap=False)
    shape, dtype, stored = image.shape, image.get_data_dtype(), image.dataobj
    is_packed, is_scaled = dtype.names is not None, (stored.slope, stored.inter) != (1, 0)
    # Colour belongs past the third axis, but arrays of (columns, rows, 3) are often saved as they are.
    may_be_colour = [axis for axis, length in enumerate(shape) if not is_packed and (axis > 2 or length == 3)]
    across, down = picture_axes(shape, may_be_colour, 1 if is_packed else 8 if is_scaled else dtype.itemsize)
    if down > 2:
        raise InputError("the NIfTI file holds a series in time, not an image")
    file.allow_pixels(size := math.prod(shape) * dtype.itemsize)
    file.seek(stored.offset)
    if not file.holds(size):  # nibabel would take the memory first
        raise damaged("NIfTI")
    array = structured_to_unstructured(stored.get_unscaled()) if is_packed else np.asarray(stored)
    plane = tuple(length if axis in (across, down) else 1 for axis, length in enumerate(shape[:3]))
    if len(shape) > 4 and down == 1:  # ITK takes these for 2D
        plane = plane[:2]
    return as_picture(array, across, down, Header(plane, _affine(image.header), nifti=image.header))


def encode(mask: np.ndarray, header: Header) -> bytes:
    image = nibabel.Nifti1Image(mask.view(np.uint8).T.reshape(header.shape), None)
    if header.nifti is None:
        image.header.set_qform(RAS_LPS @ header.affine, SCANNER)
        image.header.set_sform(RAS_LPS @ header.affine, SCANNER)
        image.header.set_xyzt_units("mm")
    else:  # readers differ on which of the two forms counts, so both stay as they were
        for field in GEOMETRY:
            image.header[field] = header.nifti[field]
    return gzip.compress(image.to_bytes(), compresslevel=3, mtime=0)


def _affine(header: Any) -> np.ndarray:
    if header["sform_code"] == SCANNER or (header["sform_code"] and not header["qform_code"]):
        affine = RAS_LPS @ header.get_sform()
    elif header["qform_code"]:
        affine = RAS_LPS @ header.get_qform()
    else:
        affine = np.diag([*(step or 1.0 for step in header["pixdim"][1:4]), 1.0])
    affine[:3] *= MM_PER_UNIT.get(int(header["xyzt_units"]) % 8, 1)
    return affine
