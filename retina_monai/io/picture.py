"""What every decoder returns."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from retina_monai.errors import InputError

PLAIN_TYPES = (np.uint8, np.uint16)  # OpenCV moves these about several times as fast as NumPy


@dataclass(frozen=True)
class Header:
    """What a writer needs to lay a mask on a file."""

    shape: tuple[int, ...]  # the spatial axes, fastest first: (columns, rows), perhaps with an axis of length 1
    affine: np.ndarray  # 4 x 4, from indices along those axes to millimetres in LPS
    nifti: Any = None  # the file's own header, if it is of that format
    dicom: Any = None

    def __repr__(self) -> str:
        return f"Header(shape={self.shape})"  # the rest names the patient

    @classmethod
    def flat(cls, rows: int, columns: int, spacing: tuple[float, float] = (1, 1)) -> "Header":
        return cls((columns, rows), np.diag([*spacing, 1.0, 1.0]))


@dataclass(frozen=True)
class Picture:
    """Pixels of shape (rows, columns, 3), in RGB order and upright as a viewer shows them, with the file's facts."""

    pixels: np.ndarray
    alpha: np.ndarray | None = None
    eye: str = ""  # "left" or "right"
    camera: str = ""
    um_per_px: float | None = None  # only a true scale on the retina, never a DPI or a format's default
    aspect: float | None = None  # a pixel's height over its width, if stated; `um_per_px` is the lesser of the two
    fov_degrees: float | None = None
    is_wide_field: bool = False  # by the kind of file
    header: Header | None = None
    white: int | None = None  # the value of full brightness, where the file states one
    exposure_factor: float = 1  # from brightness in `pixels` to that in the file, if they were stretched to 8 bits


def as_rgb(array: np.ndarray, *, copy_grey: bool = True) -> np.ndarray:
    """Take grey, RGB or RGBA, with the channels last.

    Args:
        copy_grey: false gives a view that shows a grey plane three times, which is all that a mask needs.
    """
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4) or not array.size or array.dtype.kind not in "buif":
        raise InputError(f"an image is numbers of shape (rows, columns) or (rows, columns, 3), not {array.shape}")
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    array = array if array.strides[2] else array[..., :1]
    if (channels := array.shape[2]) == 1 and not copy_grey:
        return np.broadcast_to(np.ascontiguousarray(array), (*array.shape[:2], 3))
    if channels != 3 and array.dtype in PLAIN_TYPES:
        return cv2.cvtColor(array, cv2.COLOR_GRAY2RGB if channels == 1 else cv2.COLOR_RGBA2RGB)
    return np.dstack([array] * 3) if channels == 1 else np.ascontiguousarray(array[..., :3])


def planes_of(pixels: np.ndarray) -> list[np.ndarray]:
    """One plane if the RGB image is grey, else three."""
    if not pixels.strides[2]:
        return [pixels[..., 0]]
    red, *others = cv2.split(pixels) if pixels.dtype in PLAIN_TYPES else np.moveaxis(pixels, -1, 0).copy()
    is_grey = all(np.array_equal(red, other, equal_nan=pixels.dtype.kind == "f") for other in others)
    return [red] if is_grey else [red, *others]


def telling_alpha(alpha: np.ndarray | None) -> np.ndarray | None:
    """An alpha that is the same all over says nothing, even where it is zero."""
    return alpha if alpha is not None and alpha.min() < alpha.max() else None


def inverted(grey: np.ndarray) -> np.ndarray:
    """For files in which zero is white. Black is the top of the depth in use, which may be less than the file's."""
    top = grey.max()
    if grey.dtype.kind == "u":
        return grey.dtype.type(2 ** int(top).bit_length() - 1) - grey
    return ~grey if grey.dtype == bool else float(top) - grey


def ycbcr_to_rgb(pixels: np.ndarray, bits: int) -> np.ndarray:
    """Full-range YCbCr, as in JPEG."""
    matrix = np.array([[1, 0, 1.402], [1, -0.344136, -0.714136], [1, 1.772, 0]])
    offset = -matrix[:, 1:].sum(axis=1) * 2 ** (bits - 1)
    rgb = cv2.transform(pixels.astype(np.float32), np.column_stack([matrix, offset]))
    return np.rint(rgb.clip(0, 2**bits - 1, out=rgb), out=rgb).astype(pixels.dtype)
