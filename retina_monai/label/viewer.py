"""Photographs and masks as 3D Slicer needs them: one slice each, on the same grid.

Slicer never gets the photograph's own file. ITK would ignore a JPEG's orientation, fail on a GIF, and stack
`eye1.png` and `eye2.png` into one volume.
"""

import io

import cv2
import nrrd
import numpy as np

from retina_monai.errors import InputError
from retina_monai.io.nifti import encode as encode_nifti
from retina_monai.io.nrrd import encode as encode_nrrd
from retina_monai.io.outputs import encode_mask
from retina_monai.io.picture import Header, Picture

MASK_FORMATS = (".nrrd", ".nii.gz", ".png")


def encode_view(picture: Picture) -> bytes:
    """The upright photograph as a colour NRRD. It holds no header value of the file's but its geometry."""
    header, file = _one_slice(picture), io.BytesIO()
    fields = {
        "space": "left-posterior-superior",
        "space directions": np.vstack([np.full(3, np.nan), header.affine[:3, :3].T]),
        "space origin": header.affine[:3, 3],
        "kinds": ["vector", "domain", "domain", "domain"],
        "encoding": "raw",
    }
    nrrd.write(file, picture.pixels.reshape(*header.shape[::-1], 3), fields, index_order="C")
    return file.getvalue()


def encode_proposal(label: np.ndarray, picture: Picture, suffix: str) -> bytes:
    """`label` is a boolean mask, or class numbers as bytes."""
    if suffix not in MASK_FORMATS:
        raise InputError(f"result_extension must be one of {', '.join(MASK_FORMATS)}, not {suffix!r}")
    if suffix == ".png":
        return encode_mask(label, picture, "png") if label.dtype == bool else cv2.imencode(".png", label)[1].tobytes()
    return (encode_nrrd if suffix == ".nrrd" else encode_nifti)(label, _one_slice(picture))


def _one_slice(picture: Picture) -> Header:
    header = picture.header or Header.flat(*picture.pixels.shape[:2])
    return Header((*header.shape, 1)[:3], header.affine)
