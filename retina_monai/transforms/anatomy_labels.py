"""Reading labels of arteries and veins, discs and points."""

from collections.abc import Callable
from typing import Any

import numpy as np
from monai.transforms import Transform

from retina_monai.anatomy.lessons import Truth
from retina_monai.datasets.labels import whole_disc
from retina_monai.errors import InputError, unburied
from retina_monai.io.artery_vein import read_artery_vein
from retina_monai.io.labels import read_mask
from retina_monai.transforms.planes import Item

LARGEST_DISC_SHARE = 0.3  # of the field's area


class FindVesselsd(Transform):
    """Read `image` and segment it, as `segment --anatomy` does first: adds `picture`, `field` and `vessel_mask`."""

    def __init__(self, *, segmenter: Callable[[Item], Any]) -> None:
        self.segmenter = segmenter

    def __call__(self, data: Item) -> Item:
        found = self.segmenter({key: data.get(key) for key in ("image", "fov_diameter_px")})
        return data | {"picture": found.picture, "field": found.field, "vessel_mask": found.mask}


class LoadAnatomyLabelsd(Transform):
    """Add the `truth` of whichever of `artery_vein`, `disc` and `points` the item has, at its working scale."""

    def __call__(self, data: Item) -> Item:
        geometry = data["geometry"]
        masks: dict[str, np.ndarray] = {}
        if "artery_vein" in data:
            with unburied(data["artery_vein"]):
                label = read_artery_vein(data["artery_vein"], geometry.shape)
            if label.arteries.any() or label.veins.any():
                masks |= {"arteries": label.arteries, "veins": label.veins}
            if label.disc is not None:
                masks["disc"] = whole_disc(label.disc)
        if "disc" in data:
            with unburied(data["disc"]):
                masks["disc"] = read_mask(data["disc"], geometry.shape)
        planes = {name: geometry.to_working(mask.view(np.uint8) * 255) * data["fov"][0] for name, mask in masks.items()}
        if "disc" in planes and planes["disc"].sum() / 255 > LARGEST_DISC_SHARE * data["fov"].sum():
            raise InputError("its disc label covers much of the retina; the disc must be white on black")
        if "disc" in planes and not planes["disc"].any():
            del planes["disc"]  # more often a label that was never drawn than a photograph without a disc
        points = data.get("points", {})
        for name, point in points.items():
            if not all(-0.5 < place / side < 1.5 for place, side in zip(point, geometry.shape[::-1], strict=True)):
                raise InputError(f"its {name} at {point} lies far outside it; points are in the file's own pixels")
        working_points = {name: geometry.points_to_working(np.array(point)) for name, point in points.items()}
        return data | {"truth": Truth(planes, working_points)}
