"""Judging a photograph as it was read."""

from monai.config import KeysCollection
from monai.transforms import MapTransform

from retina_monai.imaging.flags import assess
from retina_monai.transforms.planes import Item


class AssessQualityd(MapTransform):
    """Add the `quality` of the picture that `keys` was read from, which is the same for every bundle."""

    def __init__(self, keys: KeysCollection = "image") -> None:
        super().__init__(keys)

    def __call__(self, data: Item) -> Item:
        picture = data["picture"]
        return {**data, "quality": assess(picture.pixels, data["geometry"].fov, picture.exposure_factor)}
