"""A photograph's grid as ITK finds it. ITK does not turn a picture upright."""

from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from retina_monai.io.picture import Header

TIFF, WITH_EXIF = (".tif", ".tiff"), (".jpg", ".jpeg", ".png")


def as_itk_reads(mask: np.ndarray, header: Header, path: Path) -> tuple[np.ndarray, np.ndarray]:
    """An upright mask with the three axes that a viewer gives the file, fastest first, and their affine in LPS."""
    suffix, orientation = path.suffix.lower(), 1
    if suffix in (*TIFF, *WITH_EXIF):
        with Image.open(path) as file:
            orientation = file.getexif().get(ExifTags.Base.Orientation, 1)
    if orientation not in range(2, 9):
        return mask.T.reshape((*header.shape, 1)[:3]), header.affine
    mask, axes = _mirrored(mask, orientation), [0, 1, 2, 3]
    if orientation > 4:
        mask, axes = mask.T, [1, 0, 2, 3]
    if suffix in TIFF:  # there it mirrors, but never transposes
        mask = _mirrored(mask, orientation)
    return mask.T[..., None], header.affine[axes][:, axes]


def _mirrored(mask: np.ndarray, orientation: int) -> np.ndarray:
    return mask[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
