"""Segmenting photographs into memory."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from retina_monai.bundle.locate import find_bundles
from retina_monai.core.threads import usable_cores
from retina_monai.errors import unburied
from retina_monai.startup import import_monai
from retina_monai.workflows.launching import Place

if TYPE_CHECKING:
    from retina_monai.inference import Segmentation

Image = Place | np.ndarray
Images = list[Any] | tuple[Image, ...] | Iterator[Image]


@overload
def segment(image: Image, **options: Any) -> "Segmentation": ...
@overload
def segment(image: Images, **options: Any) -> "list[Segmentation]": ...
def segment(  # type: ignore[misc]
    image: Image | Images,
    *,
    bundle: Place | None = None,
    anatomy: bool | Place = False,
    device: str | None = None,
    fov_diameter_px: float | None = None,
    um_per_px: float | None = None,
) -> "Segmentation | list[Segmentation]":
    """Segment a photograph, or a list of them on all cores.

    >>> result = segment("eye.jpg", anatomy=True)
    >>> result.mask, result.arteries, result.measure().values["avr"]

    Args:
        image: A file, or an array of shape (rows, columns) or (rows, columns, 3) in RGB order. A list of these gives
            a list of results, in its order.
        bundle: A shipped bundle's name, or a trained bundle's folder. By default vessel_lite.
        anatomy: True, or a trained anatomy bundle's folder, to find arteries, veins, the disc and the fovea too.
        device: Such as cpu or cuda:1. By default CUDA when there is one.
        fov_diameter_px: The whole field's diameter in the image's pixels, for crops that don't show it.
        um_per_px: Micrometres on the retina for each pixel.

    Raises:
        InputError: An image or the bundle can't be used; the message says which, and why.
    """
    vessels, anatomy_root = find_bundles(bundle, anatomy)
    import_monai()
    from retina_monai.api.models import load_model
    from retina_monai.inference.batching import segmenting

    many = _as_many(image)
    threads = usable_cores() if many is None else 1
    segmenter = load_model(vessels, "segmenter", device, threads)
    anatomist = load_model(anatomy_root, "anatomist", device, threads) if anatomy_root else None

    def segment_one(photograph: Any, name: str | None = None) -> "Segmentation":
        source = Path(photograph) if isinstance(photograph, str | os.PathLike) else None
        with unburied(photograph if source else name):
            found = segmenter({"image": photograph, "fov_diameter_px": fov_diameter_px, "um_per_px": um_per_px})
            found = replace(found, source=source and source.absolute())
            return found.with_anatomy(anatomist(found.picture, found.field, found.mask)) if anatomist else found

    if many is None:
        return segment_one(image)
    with segmenting(lambda n: segment_one(many[n], f"image {n}"), range(len(many)), segmenter.device) as results:
        return list(results)


def _as_many(image: Any) -> list[Any] | None:
    """A column of paths in pandas is many too."""
    is_column = getattr(image, "ndim", None) == 1 and image.dtype.kind in "OU"
    return list(image) if is_column or isinstance(image, list | tuple | Iterator) else None
