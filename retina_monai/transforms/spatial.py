"""From the file's own pixels to the working scale, and back."""

from dataclasses import replace

import numpy as np
from monai.config import KeysCollection, NdarrayOrTensor
from monai.transforms import MapTransform, Transform

from retina_monai.core.numbers import positive_number
from retina_monai.errors import InputError
from retina_monai.imaging.fov import find_fov
from retina_monai.imaging.geometry import Geometry
from retina_monai.imaging.scores import FIRST_VESSEL_LEVEL, probabilities, quantise, smoothed, without_specks
from retina_monai.io.photograph import to_eight_bits
from retina_monai.io.picture import as_rgb
from retina_monai.logits import vessel_logits
from retina_monai.transforms.planes import Item, as_array, finite_logits, map_planes


class CropFieldOfView(Transform):
    """Cut out the retina, and resize it so that the field of view is round and `working_diameter` pixels across.

    Args:
        fov_diameter_px: the field's diameter in the image's own pixels, for a crop that does not show it.
        slack: the share by which a smaller field may stay short of `working_diameter`. Enlarging adds only time.
    """

    def __init__(
        self, *, working_diameter: float = 1024, fov_diameter_px: float | None = None, slack: float = 0
    ) -> None:
        self.working_diameter, self.slack = working_diameter, slack
        self.fov_diameter_px = fov_diameter_px

    def locate(self, image: NdarrayOrTensor, stated_aspect: float | None = None) -> Geometry:
        rgb = to_eight_bits(as_rgb(np.moveaxis(as_array(image), 0, -1)))
        fov = find_fov(rgb, stated_aspect)
        if self.fov_diameter_px is not None:
            fov = replace(fov, diameter=positive_number("fov_diameter_px", self.fov_diameter_px), is_scale_known=True)
        least = (1 - self.slack) * self.working_diameter
        own = fov.diameter * min(fov.aspect, 1 / fov.aspect)  # an oval has the detail of its short axis
        return Geometry.around(fov, rgb.shape, min(max(own, least), self.working_diameter))

    def __call__(self, data: NdarrayOrTensor) -> NdarrayOrTensor:
        return map_planes(self.locate(data).to_working, data)


class FindFieldOfViewd(MapTransform):
    """Add the `geometry` that `CropFieldOfViewd` and `RestoreMaskd` follow. An item may give `fov_diameter_px`."""

    def __init__(self, keys: KeysCollection = "image", *, working_diameter: float = 1024, slack: float = 0) -> None:
        super().__init__(keys)
        self.working_diameter, self.slack = working_diameter, slack

    def __call__(self, data: Item) -> Item:
        crop = CropFieldOfView(
            working_diameter=self.working_diameter, slack=self.slack, fov_diameter_px=data.get("fov_diameter_px")
        )
        stated_aspect = data["picture"].aspect if "picture" in data else None
        return {**data, "geometry": crop.locate(data[self.first_key(data)], stated_aspect)}


class CropFieldOfViewd(MapTransform):
    """Bring `keys` to the working scale of the item's `geometry`, and add the field's mask there as `fov`."""

    def __call__(self, data: Item) -> Item:
        cropped = {key: map_planes(data["geometry"].to_working, data[key]) for key in self.key_iterator(data)}
        return {**data, **cropped, "fov": data["geometry"].working_fov()[None]}


class RestoreMaskd(MapTransform):
    """Turn working-scale logits into a mask on the file's own pixels, empty outside the field of view.

    The probability map is `levels[scores]`, left for whoever wants it to work out.

    Args:
        smoothing: the most blur, in working pixels, for the logits of a photograph that was enlarged. What is finer
            than its own pixels is noise.
        smallest_piece: a detached piece is dropped if it has less area than a square whose side is this share of the
            field's diameter.
    """

    def __init__(
        self, keys: KeysCollection = "pred", *, threshold: float = 0.5, smoothing: float = 0, smallest_piece: float = 0
    ) -> None:
        super().__init__(keys)
        if not isinstance(threshold, float) or not 0.001 <= threshold <= 0.999:
            raise InputError(f"the threshold must lie between 0.001 and 0.999, not at {threshold!r}")
        self.threshold, self.smoothing, self.smallest_piece = threshold, smoothing, smallest_piece
        self.levels = probabilities(threshold)

    def __call__(self, data: Item) -> Item:
        item = {**data, "levels": self.levels}
        for key in self.key_iterator(item):
            logits = finite_logits(vessel_logits(item[key]))[0]
            scores = smoothed(quantise(logits, self.threshold), item["geometry"].scale.max(), self.smoothing)
            side = self.smallest_piece * item["geometry"].working_field().diameter
            item["scores"] = item["geometry"].restore(without_specks(scores, side**2))
            item[key] = (item["scores"] >= FIRST_VESSEL_LEVEL)[None]
        return item
