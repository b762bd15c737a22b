"""DICOM images and single-frame segmentations. Of the header, only the eye, the camera and the scale are passed on."""

import math
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import generate_frames
from pydicom.pixels import apply_color_lut, pixel_array

from retina_monai.errors import InputError
from retina_monai.io.faults import damaged, silence
from retina_monai.io.jpeg import decode_jpeg, is_lossless
from retina_monai.io.picture import Header, Picture, as_rgb, check_size, inverted, ycbcr_to_rgb

OPHTHALMIC = (uid.OphthalmicPhotography8BitImageStorage, uid.OphthalmicPhotography16BitImageStorage)
PIXEL_DATA = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
YCBCR = ("YBR_FULL", "YBR_FULL_422")
EYES = {"L": "left", "R": "right", "OS": "left", "OD": "right"}
PLACEHOLDER_MM = (1, 25.4 / 72, 25.4 / 96, 25.4 / 150, 25.4 / 300)  # a default, or a DPI that a converter carried over

silence("pydicom")


def decode(file: BinaryIO) -> Picture:
    header = pydicom.dcmread(file, force=True, stop_before_pixels=True)
    if not header.get("Rows") or not header.get("Columns"):
        raise InputError("the DICOM file holds no image, or is cut short")
    if (segments := len(header.get("SegmentSequence", ()))) > 1:
        raise InputError(f"the DICOM Segmentation holds {segments} classes, not just the vessels")
    check_size(header.Rows, header.Columns, int(header.get("NumberOfFrames") or 1))
    file.seek(0)
    pixels = as_rgb(_grey_or_rgb(pydicom.dcmread(file, force=True)))
    if pixels.shape[:2] != (header.Rows, header.Columns):
        raise InputError("the DICOM header and its pixel data differ in size")
    return Picture(
        pixels,
        eye=EYES.get(str(header.get("ImageLaterality") or header.get("Laterality")).upper(), ""),
        camera=_camera(header),
        um_per_px=_um_per_px(header),
        header=Header((header.Columns, header.Rows, 1), _affine(header), dicom=header),
    )


def _grey_or_rgb(dataset: Any) -> np.ndarray:
    if not any(name in dataset for name in PIXEL_DATA):
        raise damaged("DICOM")
    pixels, is_rgb_already = _decompress(dataset)
    if dataset.get("PixelRepresentation") and pixels.dtype.kind == "u":  # the JPEG codecs know no sign
        unused = 8 * pixels.itemsize - dataset.BitsStored
        pixels = (pixels << unused).view(f"i{pixels.itemsize}") >> unused
    match dataset.PhotometricInterpretation:
        case "MONOCHROME2" | "RGB" | "YBR_ICT" | "YBR_RCT":
            return pixels
        case "MONOCHROME1":
            return inverted(pixels)
        case "PALETTE COLOR":
            return apply_color_lut(pixels.reshape(pixels.shape[:2]), dataset)
        case kind if kind in YCBCR:
            return pixels if is_rgb_already else ycbcr_to_rgb(pixels, dataset.BitsStored)
    raise InputError("the DICOM's photometric interpretation is retired or unknown; save it as grey, RGB or YBR_FULL")


def _decompress(dataset: Any) -> tuple[np.ndarray, bool]:
    """The pixels, and whether the codec itself has turned them to RGB.

    pydicom's own plug-ins for the JPEG family are not used: they take damaged data, and one is under the GPL.
    """
    if "TransferSyntaxUID" not in dataset.file_meta:
        is_implicit, is_little = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if is_little else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if is_implicit else explicit
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax in (*uid.UncompressedTransferSyntaxes, uid.RLELossless):
        pixels = pixel_array(dataset, raw=True)
        frames = pixels.size // (dataset.Rows * dataset.Columns * dataset.SamplesPerPixel)  # the header may omit them
        check_size(dataset.Rows, dataset.Columns, frames)
        return pixels, False
    if syntax not in (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes):
        raise InputError("the DICOM is compressed in a way that can't be read, such as video; save it uncompressed")
    frame, *more = generate_frames(dataset.PixelData, number_of_frames=1)
    check_size(dataset.Rows, dataset.Columns, 1 + len(more))
    if syntax in uid.JPEG2000TransferSyntaxes:
        coding_style = frame.index(b"\xff\x52", frame.index(b"\xff\x4f\xff\x51"))
        return imagecodecs.jpeg2k_decode(frame), frame[coding_style + 8] == 1  # its multiple component transform
    if syntax in uid.JPEGLSTransferSyntaxes:
        pixels = imagecodecs.jpegls_decode(frame)
        return np.moveaxis(pixels, 0, -1) if pixels.shape == (3, dataset.Rows, dataset.Columns) else pixels, False
    return decode_jpeg(frame, said_to_be_rgb=dataset.PhotometricInterpretation == "RGB"), not is_lossless(frame)


def _camera(header: Any) -> str:
    maker, model = (str(header.get(name) or "").strip() for name in ("Manufacturer", "ManufacturerModelName"))
    return model if model.lower().startswith(maker.lower()) else f"{maker} {model}".strip()


def _um_per_px(header: Any) -> float | None:
    """Only ophthalmic photography defines its pixel spacing on the retina. One scale needs square pixels."""
    spacing = numbers(header, "PixelSpacing", 2)
    if header.get("SOPClassUID") not in OPHTHALMIC or spacing is None or spacing.min() <= 0:
        return None
    is_placeholder = any(math.isclose(spacing[0], value, rel_tol=0.002) for value in PLACEHOLDER_MM)
    return None if is_placeholder or not math.isclose(*spacing, rel_tol=0.01) else 1000 * float(spacing.mean())


def _affine(header: Any) -> np.ndarray:
    affine = np.eye(4)
    if (cosines := numbers(header, "ImageOrientationPatient", 6)) is not None:
        across, down = cosines.reshape(2, 3)
        if np.isclose(np.linalg.norm(normal := np.cross(across, down)), 1, atol=0.01):
            affine[:3, :3] = np.column_stack([across, down, normal])
    if (spacing := numbers(header, "PixelSpacing", 2)) is not None and spacing.min() > 0:
        affine[:3, :2] *= spacing[::-1]  # DICOM gives the step between rows first
    if (origin := numbers(header, "ImagePositionPatient", 3)) is not None:
        affine[:3, 3] = origin
    return affine


def numbers(header: Any, name: str, count: int) -> np.ndarray | None:
    """None if they are absent or malformed, which is no reason to refuse the pixels."""
    try:
        numbers = np.array(header.get(name), float)
    except (ValueError, TypeError):
        return None
    return numbers if numbers.shape == (count,) and np.isfinite(numbers).all() else None
