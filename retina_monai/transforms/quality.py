"""Judging a photograph before it is normalised."""

from monai.config import KeysCollection
from monai.transforms import MapTransform

from retina_monai.imaging.quality import assess
from retina_monai.transforms.planes import Item, as_array


class AssessQualityd(MapTransform):
    """Add the `quality` of a photograph whose one channel is at the working scale."""

    def __init__(self, keys: KeysCollection = "image") -> None:
        super().__init__(keys)

    def __call__(self, data: Item) -> Item:
        plane = as_array(data[self.first_key(data)])[0]
        return {**data, "quality": assess(data["picture"].pixels, plane, data["geometry"])}
