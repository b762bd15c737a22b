"""Random training patches for the anatomy network: colour, the vessel mask, and a target and weight for each map."""

from collections.abc import Sequence

import cv2
import numpy as np
from monai.transforms import RandomizableTransform

from retina_monai.anatomy.maps import ARTERY, CELL_PX, DISC, distance_from, to_cells
from retina_monai.imaging.camera import log_uniform, smooth_noise
from retina_monai.imaging.colour_camera import rephotograph_in_colour
from retina_monai.imaging.discs import restyle_disc
from retina_monai.imaging.lesions import add_lesions
from retina_monai.transforms.planes import Item


class RandViewd(RandomizableTransform):
    """Cut a patch, turned, mirrored, stretched and zoomed in a single resampling.

    Args:
        landmark_share: how many patches are sure to show one of the item's `landmarks`.
    """

    def __init__(self, *, size: int, zoom: Sequence[float], landmark_share: float = 0.6) -> None:
        super().__init__()
        self.size, self.zoom, self.landmark_share = size, zoom, landmark_share

    def __call__(self, data: Item) -> Item:
        # Half stay nearly upright, as that tells where the fovea lies.
        angle = self.R.uniform(0, 360) if self.R.rand() < 0.5 else self.R.uniform(-20, 20)
        stretch = np.exp(self.R.uniform(-0.1, 0.1, 2)) * self.R.choice([-1, 1], 2)
        linear = cv2.getRotationMatrix2D((0, 0), angle, 1 / log_uniform(self.R, *self.zoom))[:, :2] * stretch
        corner = self._centre(data, linear) - linear @ np.full(2, self.size / 2)

        def cut(key: str, cell: int = 1, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
            matrix = np.column_stack([linear, corner / cell + linear @ [0.5, 0.5] - 0.5])
            size, flags = (self.size // cell,) * 2, interpolation | cv2.WARP_INVERSE_MAP
            return np.stack([cv2.warpAffine(plane, matrix, size, flags=flags) for plane in data[key]])

        patch = {"image": cut("image"), "vessels": cut("vessels"), "fov": cut("fov", 1, cv2.INTER_NEAREST)}
        return patch | {key: cut(key, CELL_PX) / np.float32(255) for key in ("label", "weight")}

    def _centre(self, data: Item, linear: np.ndarray) -> np.ndarray:
        if data["landmarks"] and self.R.rand() < self.landmark_share:
            landmark = data["landmarks"][self.R.randint(len(data["landmarks"]))]
            centre = landmark + linear @ self.R.uniform(-0.4, 0.4, 2) * self.size
        else:
            centre = self.R.uniform(0, 1, 2) * data["fov"].shape[:0:-1]
        # Drawn in from the corners, where a patch would show little retina.
        middle = np.divide(data["fov"].shape[:0:-1], 2)
        reach = np.maximum(middle - 0.35 * self.size * np.linalg.norm(linear[0]), 1)
        return middle + (centre - middle) / max(1, np.linalg.norm((centre - middle) / reach))


class _Sometimes(RandomizableTransform):
    def __call__(self, data: Item) -> Item:
        return data | self.change(data) if self.R.rand() < self.prob else data

    def change(self, patch: Item) -> Item:
        raise NotImplementedError


class RandDiscd(_Sometimes):
    """Draw the disc dark, or with atrophy beside it, where its outline is known."""

    def change(self, patch: Item) -> Item:
        disc, is_known = patch["label"][DISC], patch["weight"][DISC] > 0
        if disc.sum() < 100 or not is_known[cv2.dilate(disc, None, iterations=2) > 0].all():
            return {}
        disc = cv2.resize(disc, patch["fov"].shape[:0:-1])
        return {"image": _scaled(patch["image"], restyle_disc(patch["image"], disc, self.R))}


class RandColourLesionsd(_Sometimes):
    """Draw haemorrhages, exudates, choroidal vessels or a scar's edge, in a random tint."""

    def change(self, patch: Item) -> Item:
        vessels = patch["vessels"][0] / np.float32(255)
        change = add_lesions(np.ones_like(vessels), vessels, self.R) - 1
        tints = self.R.uniform(0.3, 1.5), 1, self.R.uniform(0.3, 1)
        return {"image": _scaled(patch["image"], [1 + tint * change for tint in tints])}


class RandFieldd(_Sometimes):
    """End the retina at the rim of another field of view, `diameter` across, so that landmarks are cut or lost."""

    def __init__(self, *, prob: float, diameter: float) -> None:
        super().__init__(prob)
        self.diameter = diameter

    def change(self, patch: Item) -> Item:
        shape, angle = patch["fov"].shape[1:], self.R.uniform(0, 2 * np.pi)
        offset = self.diameter / 2 - self.R.uniform(0.15, 0.5) * shape[0]
        centre = shape[1] / 2 + offset * np.cos(angle), shape[0] / 2 + offset * np.sin(angle)
        within = self.diameter / 2 - distance_from(centre, shape)
        shade = 1 - self.R.uniform(-0.3, 0.8) * np.exp(-np.clip(within / log_uniform(self.R, 2, 50), 0, 20))
        inside = (within > 0).view(np.uint8)
        return {
            "image": _scaled(patch["image"], [shade] * 3),
            "vessels": patch["vessels"] * inside,
            "fov": patch["fov"] * inside,
            "weight": patch["weight"] * to_cells(inside),
        }


class RandPruningd(_Sometimes):
    """Drop the thinnest vessels from the mask and the labels, as a hazy photograph loses them."""

    def change(self, patch: Item) -> Item:
        vessels, weight = patch["vessels"][0], patch["weight"].copy()
        level = self.R.uniform(70, 150) + 20 * smooth_noise(self.R, vessels.shape, 80)
        kept = cv2.dilate((cv2.GaussianBlur(vessels, None, 2.2) > level).view(np.uint8), None, iterations=3)
        weight[ARTERY] *= to_cells(kept)
        return {"vessels": patch["vessels"] * kept, "weight": weight}


class RandVesselToned(_Sometimes):
    """Make the vessels paler or darker from place to place, and arteries more like veins or less."""

    def change(self, patch: Item) -> Item:
        vessels = cv2.GaussianBlur(patch["vessels"][0], None, 1) / np.float32(255)
        weight = cv2.blur(patch["weight"][ARTERY], (3, 3))
        kind = cv2.blur((2 * patch["label"][ARTERY] - 1) * patch["weight"][ARTERY], (3, 3)) / (weight + 0.02)
        change = 0.25 * smooth_noise(self.R, kind.shape, 25) + self.R.uniform(-0.1, 0.25) * kind
        change = vessels * cv2.resize(change, vessels.shape[::-1])
        depths = []
        for plane in patch["image"]:
            around = cv2.blur(plane, (21, 21))
            depths.append(float(np.clip(1 - (plane * vessels).sum() / ((around * vessels).sum() + 1), 0, 0.2)))
        return {"image": _scaled(patch["image"], [1 - 1.5 * depth * change for depth in depths])}


class RandMaskd(_Sometimes):
    """Make the vessel mask thinner or thicker, as another bundle or a person would draw it."""

    def change(self, patch: Item) -> Item:
        soft = cv2.GaussianBlur(patch["vessels"][0], None, self.R.uniform(0.6, 1.3))
        return {"vessels": cv2.addWeighted(soft, 3, soft, 0, 128 - 3 * self.R.uniform(75, 165))[None]}


class RandColourCamerad(_Sometimes):
    """Give the patch another camera's colours, exposure, blur, noise and compression."""

    def change(self, patch: Item) -> Item:
        return {"image": rephotograph_in_colour(patch["image"], patch["fov"][0], self.R)}


def _scaled(image: np.ndarray, factors: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    return np.stack([cv2.multiply(*pair, dtype=cv2.CV_8U) for pair in zip(image, factors, strict=True)])
