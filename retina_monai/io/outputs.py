"""Encoding masks and probability maps."""

import importlib

import cv2
import numpy as np

from retina_monai.core.prediction import VESSELS
from retina_monai.errors import InputError
from retina_monai.io import png
from retina_monai.io.faults import library_faults
from retina_monai.io.picture import Header, Picture

MASK_SUFFIXES = {"png": ".png", "nifti": ".nii.gz", "nrrd": ".nrrd", "dicom-seg": ".dcm"}


def encode_mask(
    mask: np.ndarray, source: Picture, file_format: str, layer: str = VESSELS, *, edited: bool = False
) -> bytes:
    """A file that lies on `source`: 0 and 255 as PNG, else 0 and 1. The same mask always gives the same bytes.

    Only a DICOM Segmentation records which `layer` the mask is, and whether a person has `edited` it.
    """
    if file_format not in MASK_SUFFIXES:
        raise InputError(f"the format must be one of {', '.join(MASK_SUFFIXES)}, not {file_format!r}")
    mask = np.asarray(mask, bool)
    if file_format == "png":
        return encode_png(mask)
    header = source.header or Header.flat(*mask.shape)
    if file_format == "dicom-seg" and header.dicom is None:
        raise InputError("a DICOM Segmentation must refer to a DICOM image, and this is none; choose another format")
    with library_faults(InputError(f"the file's header is too irregular for a mask in the format {file_format}")):
        writer = importlib.import_module(f"retina_monai.io.{file_format.replace('-', '_')}")
        return writer.encode(mask, header, layer, edited) if file_format == "dicom-seg" else writer.encode(mask, header)


def encode_png(mask: np.ndarray) -> bytes:
    """The very bytes of OpenCV's one-bit PNG, by whose digest a result folder knows a mask.

    libpng is slow to pack bits, so it gets them packed, as an 8-bit image, and the header is put right afterwards.
    """
    header = png.header(len(mask), mask.shape[1], bits=1)
    return header + cv2.imencode(".png", np.packbits(mask, axis=1))[1].tobytes()[len(header) :]


def decode_png(data: bytes) -> np.ndarray:
    """Only for what `encode_png` gave, so it checks nothing."""
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE) > 0


def encode_probability(scores: np.ndarray, levels: np.ndarray) -> bytes:
    """The map `levels[scores]` as a 16-bit PNG, on which 65535 is certainty."""
    return png.encode_few_values(cv2.LUT(scores, np.round(levels * 65535).astype(np.uint16)))
