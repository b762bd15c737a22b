"""Judging a photograph as it was read."""

from monai.transforms import Transform

from retina_monai.imaging.flags import assess
from retina_monai.transforms.planes import Item


class AssessQualityd(Transform):
    """Add the `quality` of the item's picture, which is the same for every bundle."""

    def __call__(self, data: Item) -> Item:
        picture = data["picture"]
        return {**data, "quality": assess(picture.pixels, data["geometry"].fov, picture.exposure_factor)}
