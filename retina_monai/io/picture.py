"""What every decoder returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from retina_monai.errors import InputError

MAX_PIXELS = 200_000_000


@dataclass(frozen=True)
class Picture:
    """Pixels of shape (rows, columns, 3), in RGB order and upright as a viewer shows them, with the file's facts."""

    pixels: np.ndarray
    alpha: np.ndarray | None = None
    eye: str = ""  # "left" or "right"
    camera: str = ""
    um_per_px: float | None = None  # only a true scale on the retina, never a DPI or a format's default
    header: Any = None  # what a writer needs to lay a mask on this file


def check_size(rows: int, columns: int) -> None:
    """Call before decoding."""
    if rows * columns > MAX_PIXELS:
        raise InputError(f"{columns} x {rows} px is past the limit of {MAX_PIXELS // 10**6} megapixels")


def as_rgb(array: np.ndarray) -> np.ndarray:
    """Take grey, RGB or RGBA, with the channels last."""
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4) or not array.size or array.dtype.kind not in "buif":
        raise InputError(f"an image is numbers of shape (rows, columns) or (rows, columns, 3), not {array.shape}")
    return np.ascontiguousarray(array.repeat(3, axis=2) if array.shape[2] == 1 else array[..., :3])
