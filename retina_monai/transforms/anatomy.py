"""Around the anatomy network. Its items start with a `picture`, that picture's `field` and its `vessel_mask`."""

import cv2
import numpy as np
from monai.transforms import Transform

from retina_monai.anatomy.reading import read_maps
from retina_monai.errors import InputError
from retina_monai.imaging.contrast import vessel_contrast
from retina_monai.imaging.geometry import Geometry
from retina_monai.transforms.planes import Item, finite_logits

MASK_GAIN = np.float32(2 / 255)  # to about the size of the normalised colours


class CropWithVesselsd(Transform):
    """Add `image`, `vessels` from 0 to 255, and `fov` at the working scale, and the `geometry` that leads there."""

    def __init__(self, *, working_diameter: float) -> None:
        self.working_diameter = working_diameter

    def __call__(self, data: Item) -> Item:
        if "vessel_mask" not in data:
            raise InputError("the anatomy bundle needs a vessel bundle's mask, which this program does not give it")
        pixels, mask = data["picture"].pixels, data["vessel_mask"]
        geometry = Geometry.around(data["field"], pixels.shape, self.working_diameter)
        return data | {
            "geometry": geometry,
            "image": np.stack(cv2.split(geometry.to_working(pixels, most_halvings=1))),
            "vessels": geometry.to_working(mask.view(np.uint8) * np.uint8(255), most_halvings=1)[None],
            "fov": geometry.working_fov()[None],
        }


class VesselContrastd(Transform):
    """Make `image` the network's five channels: those of `imaging.contrast.vessel_contrast`, and the vessel mask."""

    def __init__(self, *, near: float, far: float) -> None:
        self.near, self.far = near, far

    def __call__(self, data: Item) -> Item:
        planes = vessel_contrast(data["image"], data["vessels"][0], data["fov"][0], near=self.near, far=self.far)
        return data | {"image": np.concatenate([planes, data["vessels"] * MASK_GAIN])}


class ReadMapsd(Transform):
    """Add the `anatomy` that the logits under `pred` show, at the working scale."""

    def __call__(self, data: Item) -> Item:
        vessels = data["vessels"][0] > 80  # under a half, or thin vessels would fall apart at this scale
        return data | {"anatomy": read_maps(finite_logits(data["pred"]), vessels, data["geometry"].working_field())}
