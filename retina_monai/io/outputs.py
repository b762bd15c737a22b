"""Encoding masks, probability maps and overlays."""

import importlib

import cv2
import numpy as np

from retina_monai.errors import InputError
from retina_monai.io.faults import library_faults
from retina_monai.io.picture import Header, Picture

MASK_SUFFIXES = {"png": ".png", "nifti": ".nii.gz", "nrrd": ".nrrd", "dicom-seg": ".dcm"}
OVERLAY_COLOUR = (0, 255, 255)  # RGB; no retina is cyan


def encode_mask(mask: np.ndarray, source: Picture, file_format: str) -> bytes:
    """A file that lies on `source`: 0 and 255 as PNG, else 0 and 1. The same mask always gives the same bytes."""
    if file_format not in MASK_SUFFIXES:
        raise InputError(f"the format must be one of {', '.join(MASK_SUFFIXES)}, not {file_format!r}")
    mask = np.asarray(mask, bool)
    if file_format == "png":
        return cv2.imencode(".png", mask.view(np.uint8), [cv2.IMWRITE_PNG_BILEVEL, 1])[1].tobytes()
    header = source.header or Header.flat(*mask.shape)
    if file_format == "dicom-seg" and header.dicom is None:
        raise InputError("a DICOM Segmentation must refer to a DICOM image, and this is none; choose another format")
    with library_faults(InputError(f"the file's header is too irregular for a mask in the format {file_format}")):
        return importlib.import_module(f"retina_monai.io.{file_format.replace('-', '_')}").encode(mask, header)


def encode_probability(scores: np.ndarray, levels: np.ndarray) -> bytes:
    """The map `levels[scores]` as a 16-bit PNG, on which 65535 is certainty."""
    return cv2.imencode(".png", cv2.LUT(scores, np.round(levels * 65535).astype(np.uint16)))[1].tobytes()


def encode_overlay(pixels: np.ndarray, mask: np.ndarray, outline: np.ndarray) -> bytes:
    """The photograph with its vessels tinted and its field of view outlined."""
    overlay = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    tinted = cv2.transform(overlay, np.column_stack([0.4 * np.eye(3), 0.6 * np.array(OVERLAY_COLOUR[::-1])]))
    cv2.copyTo(tinted, mask.view(np.uint8), overlay)
    cv2.polylines(overlay, [outline.astype(np.int32)], True, (255, 255, 255), 1 + max(mask.shape) // 1500)
    return cv2.imencode(".jpg", overlay, [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()
