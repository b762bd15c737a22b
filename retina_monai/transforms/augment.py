"""Random training patches, from items at the working scale."""

from collections.abc import Sequence

import cv2
import numpy as np
from monai.transforms import Randomizable, RandomizableTransform, Transform

from retina_monai.imaging.camera import log_uniform, rephotograph
from retina_monai.imaging.capillaries import add_thin_vessels
from retina_monai.imaging.lesions import add_lesions
from retina_monai.imaging.lookalikes import add_lookalikes
from retina_monai.transforms.planes import Item


class RandPatchd(Randomizable, Transform):
    """Cut a patch around a random point of the retina: turned, mirrored and zoomed in a single resampling.

    Gives `image` as floats, `label` from 0 to 1, `fov` and `weight`. Centres lie on multiples of `grid`.

    Args:
        landmark_share: how many patches are cut near one of the item's `landmarks`, if it has any.
    """

    def __init__(
        self, *, size: int, zoom: Sequence[float] = (1, 1), turn: bool = True, grid: int = 1, landmark_share: float = 0
    ) -> None:
        self.size, self.zoom, self.turn, self.grid, self.landmark_share = size, zoom, turn, grid, landmark_share

    def __call__(self, data: Item) -> Item:
        linear = np.eye(2) / log_uniform(self.R, *self.zoom)
        if self.turn:
            linear = (
                linear @ cv2.getRotationMatrix2D((0, 0), self.R.uniform(0, 360), 1)[:, :2] * [self.R.choice([-1, 1]), 1]
            )
        matrix = np.column_stack([linear, self._centre(data) - linear @ np.full(2, self.size // 2)])

        def cut(key: str, interpolation: int) -> np.ndarray:
            flags = interpolation | cv2.WARP_INVERSE_MAP
            return cv2.warpAffine(data[key][0], matrix, (self.size, self.size), flags=flags)[None]

        return {
            "image": cut("image", cv2.INTER_CUBIC).astype(np.float32),
            "label": cut("label", cv2.INTER_LINEAR) / np.float32(255),
            "fov": cut("fov", cv2.INTER_NEAREST),
            "weight": cut("weight", cv2.INTER_NEAREST).astype(np.float32),
        }

    def _centre(self, data: Item) -> np.ndarray:
        if len(landmarks := data.get("landmarks", ())) and self.R.rand() < self.landmark_share:
            point = landmarks[self.R.randint(len(landmarks))] + self.R.uniform(-1, 1, 2) * self.size / 4
            return point // self.grid * self.grid
        fov = data["fov"][0]
        rows, columns = self.R.randint(fov.shape[0], size=16), self.R.randint(fov.shape[1], size=16)
        inside = fov[rows, columns].argmax()
        return np.array([columns[inside], rows[inside]]) // self.grid * self.grid


class _Sometimes(RandomizableTransform):
    """Changes a patch's planes with probability `prob`."""

    def __call__(self, data: Item) -> Item:
        if self.R.rand() >= self.prob:
            return data
        changed = self.change({key: planes[0] for key, planes in data.items()})
        return {**data, **{key: plane[None] for key, plane in changed.items()}}

    def change(self, patch: Item) -> Item:
        raise NotImplementedError


class RandThinVesselsd(_Sometimes):
    """Grow faint branches from the labelled vessels, and label them."""

    def change(self, patch: Item) -> Item:
        image, label = add_thin_vessels(patch["image"], patch["label"], self.R)
        return {"image": image, "label": label * patch["fov"]}


class RandLesionsd(_Sometimes):
    """Draw haemorrhages, exudates, choroidal vessels or a scar's edge. The label stays as it is."""

    def change(self, patch: Item) -> Item:
        return {"image": add_lesions(patch["image"], patch["label"], self.R)}


class RandLookalikesd(_Sometimes):
    """Draw nerve fibres or the rim of an atrophy. The label stays as it is."""

    def change(self, patch: Item) -> Item:
        return {"image": add_lookalikes(patch["image"], patch["label"], self.R)}


class RandRimd(_Sometimes):
    """End the retina at a straight edge, with a dark strip beyond it that was taken for part of the field."""

    def change(self, patch: Item) -> Item:
        height, width = patch["image"].shape
        rows, columns = np.ogrid[-height // 2 : height // 2, -width // 2 : width // 2]
        angle = self.R.uniform(0, 2 * np.pi)
        beyond = (rows * np.cos(angle) + columns * np.sin(angle) - self.R.uniform(0, 0.4 * width)).astype(np.float32)
        dark = (1 + np.tanh(beyond / self.R.uniform(0.8, 4))) / 2
        return {
            "image": patch["image"] * (1 - dark * self.R.uniform(0.4, 1)),
            "label": patch["label"] * (beyond < 0),
            "fov": patch["fov"] * (beyond < self.R.uniform(-2, 16)),
        }


class RandCamerad(_Sometimes):
    """Give a 0..255 patch another camera's exposure, blur, resolution, noise and compression."""

    def change(self, patch: Item) -> Item:
        return {"image": rephotograph(patch["image"], self.R).astype(np.float32)}


class RandDefocusd(_Sometimes):
    """Blur the patch and not its label, so that a vessel's width does not follow the focus."""

    def change(self, patch: Item) -> Item:
        return {"image": cv2.GaussianBlur(patch["image"], None, self.R.uniform(0.8, 2.6)).round()}
