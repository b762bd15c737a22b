"""Normalisation. Each takes the field of view's mask, so that the black surround never enters a statistic."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from monai.config import KeysCollection, NdarrayOrTensor
from monai.transforms import MapTransform, Transform

from retina_monai.imaging import intensity
from retina_monai.transforms.planes import Item, as_array, like, map_planes


class _InsideField(Transform):
    def __call__(self, data: NdarrayOrTensor, fov: NdarrayOrTensor | None = None) -> NdarrayOrTensor:
        inside = np.ones(data.shape[1:], np.uint8) if fov is None else (as_array(fov)[0] > 0).view(np.uint8)
        return map_planes(lambda plane: self.apply(plane, inside), data)

    def apply(self, plane: np.ndarray, fov: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class LocalZScore(_InsideField):
    """(x - mean) / (deviation + floor * mean), under a Gaussian window of `sigma` pixels."""

    def __init__(self, *, sigma: float = 24, floor: float = 0.02) -> None:
        self.sigma, self.floor = sigma, floor

    def apply(self, plane: np.ndarray, fov: np.ndarray) -> np.ndarray:
        return intensity.local_zscore(plane, fov, sigma=self.sigma, floor=self.floor)


class GlobalZScore(_InsideField):
    """(x - mean) / deviation."""

    def apply(self, plane: np.ndarray, fov: np.ndarray) -> np.ndarray:
        return intensity.global_zscore(plane, fov)


class CLAHE(_InsideField):
    """Contrast-limited adaptive histogram equalisation of 0..255 values. `clip_limit` is OpenCV's."""

    def __init__(self, *, clip_limit: float = 2, tiles: int = 8) -> None:
        self.clip_limit, self.tiles = clip_limit, tiles

    def apply(self, plane: np.ndarray, fov: np.ndarray) -> np.ndarray:
        return intensity.clahe(cv2.convertScaleAbs(plane), fov, clip_limit=self.clip_limit, tiles=self.tiles)


class EqualiseHistogram(_InsideField):
    """Global histogram equalisation of 0..255 values."""

    def apply(self, plane: np.ndarray, fov: np.ndarray) -> np.ndarray:
        return intensity.equalise(cv2.convertScaleAbs(plane), fov)


class Gamma(_InsideField):
    """x ** gamma, with the field's range brought to 0..1 first."""

    def __init__(self, *, gamma: float = 1.2) -> None:
        self.gamma = gamma

    def apply(self, plane: np.ndarray, fov: np.ndarray) -> np.ndarray:
        return intensity.adjust_gamma(plane, fov, gamma=self.gamma)


class MixChannels(Transform):
    """Reduce RGB to one channel. Vessels show best in green, but in a dim corner only red may have any signal."""

    def __init__(self, *, weights: Sequence[float] = (0, 1, 0)) -> None:
        self.weights = np.array(weights, np.float32)

    def __call__(self, data: NdarrayOrTensor, fov: NdarrayOrTensor | None = None) -> NdarrayOrTensor:
        return like(intensity.mix(np.moveaxis(as_array(data), 0, -1), self.weights)[None], data)


class _InsideFieldd(MapTransform):
    """Takes its array transform's arguments, and the field's mask from the item's `fov`, if it has one."""

    array_transform: type[_InsideField | MixChannels]

    def __init__(self, keys: KeysCollection, allow_missing_keys: bool = False, **arguments: Any) -> None:
        super().__init__(keys, allow_missing_keys)
        self.transform = self.array_transform(**arguments)

    def __call__(self, data: Item) -> Item:
        return {**data, **{key: self.transform(data[key], data.get("fov")) for key in self.key_iterator(data)}}


class LocalZScored(_InsideFieldd):
    array_transform = LocalZScore


class GlobalZScored(_InsideFieldd):
    array_transform = GlobalZScore


class CLAHEd(_InsideFieldd):
    array_transform = CLAHE


class EqualiseHistogramd(_InsideFieldd):
    array_transform = EqualiseHistogram


class Gammad(_InsideFieldd):
    array_transform = Gamma


class MixChannelsd(_InsideFieldd):
    array_transform = MixChannels
