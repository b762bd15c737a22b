"""The two ends of a bundle's pipeline, as MONAI's own programs need them.

MONAI Deploy hands over a tensor, and wants tensors back in the same layout. MONAI Label names a file, and writes
the mask through ITK, whose first axis runs along a row.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from monai.data import MetaTensor
from monai.transforms import Compose, MapTransform

from retina_monai.errors import InputError
from retina_monai.io.files import split_suffix
from retina_monai.io.stored import as_itk_reads
from retina_monai.transforms.planes import Item, as_array

LPS_TO_RAS = np.diag([-1.0, -1, 1, 1])
LOSSLESS = (".nii", ".nii.gz", ".nrrd", ".png")


class Preprocessing(Compose):
    """A `Compose` whose `image` may start as a tensor, and ends as a `MetaTensor`."""

    def __init__(self, transforms: Sequence[Callable]) -> None:
        super().__init__([_FromTensord("image"), *transforms, _ToTensord("image")])


class Postprocessing(Compose):
    """A `Compose` that leaves `pred` in the layout that MONAI Label or MONAI Deploy expects, if either runs it."""

    def __init__(self, transforms: Sequence[Callable]) -> None:
        super().__init__([_Unchanged("pred"), *transforms, _ToHostd("pred")])


class _Unchanged(MapTransform):
    """MONAI Deploy passes a dictionary only if the first step is of this kind."""

    def __call__(self, data: Item) -> Item:
        return data


class _FromTensord(MapTransform):
    def __call__(self, data: Item) -> Item:
        if not isinstance(image := data.get("image"), torch.Tensor):
            return data
        meta, pixels = dict(getattr(image, "meta", {})), as_array(image)
        if is_slice := "row_pixel_spacing" in meta:  # of a DICOM series: columns, rows, slices and perhaps colours
            if pixels.shape[2] != 1:
                raise InputError(f"a series must hold one photograph, but this one has the shape {pixels.shape}")
            pixels = pixels[:, :, 0].swapaxes(0, 1)
        elif meta.get("original_channel_dim") == "no_channel" and pixels.shape[2:] == (1,):
            raise InputError("MONAI Deploy keeps only the red of a bare array; pass the photograph as an Image")
        elif pixels.ndim == 3 and len(pixels) in (1, 3):
            pixels = np.moveaxis(pixels, 0, -1)
        return {**data, "image": pixels, "given": {"meta": meta, "is_slice": is_slice}}


class _ToTensord(MapTransform):
    def __call__(self, data: Item) -> Item:
        image = torch.as_tensor(as_array(data["image"]), dtype=torch.float32)
        return {**data, "image": MetaTensor(image, meta=data.get("given", {}).get("meta"))}


class _ToHostd(MapTransform):
    def __call__(self, data: Item) -> Item:
        if "given" in data:
            mask = as_array(data["pred"])
            return {**data, "pred": mask.swapaxes(1, 2)[..., None] if data["given"]["is_slice"] else mask}
        if "image_path" in data:
            return {**data, **_for_label(as_array(data["pred"])[0], Path(data["image_path"]), data)}
        return data


def _for_label(mask: np.ndarray, path: Path, data: Item) -> Item:
    """A viewer opens the file itself through ITK, so the mask must lie on the grid that ITK finds there."""
    stored, affine = as_itk_reads(mask.astype(np.uint8), data["picture"].header, path)
    suffix = split_suffix(path)[1].lower()
    return {
        "pred": stored[None],
        "image": MetaTensor(as_array(data["image"]), meta={"original_affine": LPS_TO_RAS @ affine}),
        "result_extension": data.get("result_extension") or (suffix if suffix in LOSSLESS else ".png"),
    }
