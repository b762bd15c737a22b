"""DICOM images and single-frame segmentations. Of the header, only the eye, the camera and the optics are passed on."""

import math
from typing import Any

import numpy as np
import pydicom
from pydicom import uid
from pydicom.filereader import read_dataset, read_preamble

from retina_monai.core.field import MOST_ASPECT
from retina_monai.errors import InputError
from retina_monai.io.dicom_pixels import PIXEL_DATA, grey_or_rgb
from retina_monai.io.faults import damaged, silence
from retina_monai.io.limits import MAX_BYTES, MB, Metered, check_size
from retina_monai.io.packed import inflated, unpacked
from retina_monai.io.picture import Header, Picture, as_rgb

OPHTHALMIC = (uid.OphthalmicPhotography8BitImageStorage, uid.OphthalmicPhotography16BitImageStorage)
WIDE_FIELD = (
    uid.WideFieldOphthalmicPhotographyStereographicProjectionImageStorage,
    uid.WideFieldOphthalmicPhotography3DCoordinatesImageStorage,
)
EYES = {"L": "left", "R": "right", "OS": "left", "OD": "right"}
PIXEL_SIZES = ("PixelSpacing", "PixelAspectRatio", "ImagerPixelSpacing")
FIELD_ANGLES = ("HorizontalFieldOfView", "OphthalmicFOV")
PLACEHOLDER_MM = (1, 25.4 / 72, 25.4 / 96, 25.4 / 150, 25.4 / 300)  # a default, or a DPI that a converter carried over

silence("pydicom")


def decode(file: Metered) -> Picture:
    if not _is_deflated(file):
        return _decode_plain(file)
    file.allow(MAX_BYTES)
    with unpacked(inflated(file)) as plain:  # pydicom would unpack it all at once
        if _is_deflated(plain):
            raise damaged("DICOM")
        return _decode_plain(plain)


def _is_deflated(file: Any) -> bool:
    """Leaves the file where its data set begins."""
    read_preamble(file, force=True)
    meta = read_dataset(file, is_implicit_VR=False, is_little_endian=True, stop_when=lambda tag, *_: tag >> 16 != 2)
    return _without_bulk(meta).get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian


def _read(file: Any, *, stop_before_pixels: bool = False) -> Any:
    file.seek(0)
    dataset = pydicom.dcmread(file, force=True, stop_before_pixels=stop_before_pixels)
    dataset.buffer = None  # the header outlives the file
    return _without_bulk(dataset)


def _without_bulk(dataset: Any) -> Any:
    """None of the values that we use is long, and a long one would be parsed into millions of objects."""
    pixels = {pydicom.tag.Tag(name) for name in PIXEL_DATA}
    for tag, element in list(dataset.items()):
        if tag not in pixels and isinstance(element.value, bytes) and len(element.value) > MB:
            del dataset[tag]
    return dataset


def _decode_plain(file: Metered) -> Picture:
    header = _read(file, stop_before_pixels=True)
    if not header.get("Rows") or not header.get("Columns"):
        raise InputError("the DICOM file holds no image, or is cut short")
    # A label map lists its background as a segment too, and its pixels tell the classes apart.
    if (segments := len(header.get("SegmentSequence", ()))) > 1 and header.get("SegmentationType") != "LABELMAP":
        raise InputError(f"the DICOM Segmentation holds {segments} classes, not just the vessels")
    frames, samples = (int(header.get(name) or 1) for name in ("NumberOfFrames", "SamplesPerPixel"))
    itemsize = math.ceil((header.get("BitsAllocated") or 8) / 8)
    file.allow_pixels(check_size(header.Rows, header.Columns, frames, itemsize=itemsize, samples=samples))
    pixels, white = grey_or_rgb(_read(file))
    return Picture(
        as_rgb(pixels),
        white=white,
        eye=EYES.get(str(header.get("ImageLaterality") or header.get("Laterality")).upper(), ""),
        camera=_camera(header),
        um_per_px=_um_per_px(header),
        aspect=_aspect(header),
        fov_degrees=_fov_degrees(header),
        is_wide_field=header.get("SOPClassUID") in WIDE_FIELD,
        header=Header((header.Columns, header.Rows, 1), _affine(header), dicom=header),
    )


def _camera(header: Any) -> str:
    maker, model = (str(header.get(name) or "").strip() for name in ("Manufacturer", "ManufacturerModelName"))
    return model if model.lower().startswith(maker.lower()) else f"{maker} {model}".strip()


def _um_per_px(header: Any) -> float | None:
    """Only ophthalmic photography defines its pixel spacing on the retina."""
    spacing = numbers(header, "PixelSpacing", 2)
    if header.get("SOPClassUID") not in OPHTHALMIC or spacing is None or not (aspect := _ratio(spacing)):
        return None
    is_placeholder = any(math.isclose(spacing[0], value, rel_tol=0.002) for value in PLACEHOLDER_MM)
    return None if is_placeholder else 1000 * float(spacing.mean() if aspect == 1 else spacing.min())


def _aspect(header: Any) -> float | None:
    """A ratio of 1 is often only a writer's default, so any other overrides it."""
    ratios = [_ratio(pair) for name in PIXEL_SIZES if (pair := numbers(header, name, 2)) is not None]
    return min(filter(None, ratios), key=lambda ratio: ratio == 1, default=None)


def _ratio(sizes: np.ndarray) -> float | None:
    """DICOM gives a pixel's height first."""
    if sizes.min() <= 0 or sizes.max() > MOST_ASPECT * sizes.min():
        return None
    return 1 if math.isclose(*sizes, rel_tol=0.01) else round(float(sizes[0] / sizes[1]), 3)


def _fov_degrees(header: Any) -> float | None:
    angles = [angle.item() for name in FIELD_ANGLES if (angle := numbers(header, name, 1)) is not None]
    return max((round(angle, 1) for angle in angles if 1 <= angle <= 360), default=None)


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
        numbers = np.array(header.get(name), float, ndmin=1)
    except (ValueError, TypeError):
        return None
    return numbers if numbers.shape == (count,) and np.isfinite(numbers).all() else None
