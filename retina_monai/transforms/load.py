"""Reading. MONAI's `LoadImage` transposes photographs, ignores their orientation and can't read GIF or PPM."""

import os

import numpy as np
from monai.config import KeysCollection
from monai.transforms import MapTransform, Transform

from retina_monai.datasets.labels import read_vessels
from retina_monai.errors import unburied
from retina_monai.io.labels import read_mask
from retina_monai.io.photograph import read_photograph
from retina_monai.transforms.planes import Item


class LoadPhotograph(Transform):
    """Read a path, or an array with its channels last, as upright 8-bit RGB of shape (3, rows, columns)."""

    def __call__(self, data: str | os.PathLike[str] | np.ndarray) -> np.ndarray:
        return np.moveaxis(read_photograph(data).pixels, -1, 0)


class LoadPhotographd(MapTransform):
    """As `LoadPhotograph`. The whole `Picture`, with what its header says, is kept under `picture`."""

    def __init__(self, keys: KeysCollection = "image") -> None:
        super().__init__(keys)

    def __call__(self, data: Item) -> Item:
        item = dict(data)
        for key in self.key_iterator(item):
            item["picture"] = read_photograph(item[key])
            item[key] = np.moveaxis(item["picture"].pixels, -1, 0)
        return item


class LoadVesselLabeld(MapTransform):
    """Read a label for a photograph that is already at the working scale.

    The label comes to that scale as 0..255, grey where a pixel is part vessel. `truth` keeps it at the file's own
    pixels. `scored` and `weight` mark, at those two scales, where it counts: all over, or in the case's `region`.

    A case's `not_vessel` mask is taken out of its label, and counts `emphasis` times. `landmarks` are points at which
    the two disagreed: with a model's label, those are the model's mistakes.
    """

    def __init__(self, keys: KeysCollection = "label", *, emphasis: int = 8) -> None:
        super().__init__(keys)
        self.emphasis = emphasis

    def __call__(self, data: Item) -> Item:
        item, geometry = dict(data), data["geometry"]
        if "not_vessel" in item:
            with unburied(item["not_vessel"]):
                barred = read_mask(item["not_vessel"], geometry.shape)
        for key in self.keys:
            labels = {"vessels": item[key]} if key in item else {"artery_vein": item["artery_vein"]}
            item["truth"] = read_vessels(labels, geometry.fov.mask(geometry.shape))
            if "not_vessel" in item:
                item["landmarks"] = geometry.points_to_working(np.argwhere(item["truth"] & barred)[:, ::-1])
                item["truth"] = item["truth"] & ~barred
            item[key] = geometry.to_working(item["truth"].view(np.uint8) * 255)[None] * item["fov"]
        item["scored"], item["weight"] = None, np.ones_like(item["fov"])
        if "region" in item:
            with unburied(item["region"]):
                item["scored"] = read_mask(item["region"], geometry.shape)
            item["weight"] = geometry.to_working(item["scored"].view(np.uint8))[None]
        if "not_vessel" in item:
            item["weight"][0, geometry.to_working(barred.view(np.uint8)) > 0] *= self.emphasis
        return item
