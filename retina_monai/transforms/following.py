"""Other libraries' transforms in an augmentation. They know of `image` and `label`, and the other planes follow."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from monai.transforms import Compose, MapTransform, Randomizable, RandSimulateLowResolutiond, RandSmoothDeformd

from retina_monai.anatomy.maps import CELL_PX, to_cells
from retina_monai.errors import InputError
from retina_monai.transforms.anatomy_augment import RandViewd
from retina_monai.transforms.augment import RandPatchd
from retina_monai.transforms.planes import Item, as_array

PLANES = ("image", "label", "weight", "fov", "vessels")
# MONAI's transforms hold one of each of these for each key.
PER_KEY = (
    *("mode", "padding_mode", "align_corners", "dtype", "anti_aliasing", "anti_aliasing_sigma", "scale_extent"),
    *("field_mode", "grid_mode", "dst_keys", "func", "inv_func", "overwrite", "data_type"),
)
SPATIAL = ("monai.transforms.spatial", "monai.transforms.croppad")
POINTWISE = ("monai.transforms.intensity", "monai.transforms.post")


def with_all_planes(augmentation: Compose) -> Compose:
    """The same augmentation, safe for the transforms in it that are not this package's."""
    steps = list(_steps(augmentation))
    adapted = _adapted(augmentation)
    is_cut = any(isinstance(step, RandPatchd | RandViewd) for step in steps)
    return adapted if is_cut or not any(map(_is_spatial, steps)) else Compose([_as_patch, adapted])


def _steps(transform: Any) -> Iterator[Any]:
    if isinstance(transform, Compose):
        yield from (step for part in transform.transforms for step in _steps(part))
    else:
        yield transform


def _adapted(transform: Any) -> Any:
    if isinstance(transform, Compose):
        transform = copy.copy(transform)
        transform.transforms = tuple(map(_adapted, transform.transforms))
    elif isinstance(transform, MapTransform) and not type(transform).__module__.startswith("retina_monai."):
        return (_RandomForeign if isinstance(transform, Randomizable) else _Foreign)(transform)
    return transform


def _is_spatial(transform: Any) -> bool:
    modules = (kind.__module__ for kind in type(transform).__mro__)
    is_listed = isinstance(transform, RandSmoothDeformd) or any(module.startswith(SPATIAL) for module in modules)
    return is_listed and not isinstance(transform, RandSimulateLowResolutiond)


def _as_patch(item: Item) -> Item:
    """A whole photograph in the types and ranges that `RandPatchd` or `RandViewd` would have left."""
    label = item["label"] / np.float32(255)
    if "vessels" in item:
        return {key: item[key] for key in PLANES} | {"label": label, "weight": item["weight"] / np.float32(255)}
    return item | {key: item[key].astype(np.float32) for key in ("image", "weight")} | {"label": label}


class _Foreign:
    """Leaves arrays, as this package's transforms take them. What moves the label moves every plane alike."""

    def __init__(self, transform: MapTransform) -> None:
        self.transform = copy.copy(transform)
        keys, is_pointwise = transform.keys, type(transform).__module__.startswith(POINTWISE)
        self.moves = {"image", "label"} <= set(keys) and not is_pointwise
        self.is_one_sided = _is_spatial(transform) and not self.moves
        if self.moves:
            followers = tuple(key for key in PLANES if key not in keys)
            self.transform.keys, self.transform.allow_missing_keys = (*keys, *followers), True
            for name in PER_KEY:
                if isinstance(values := getattr(transform, name, None), tuple) and len(values) == len(keys):
                    setattr(self.transform, name, values + (values[keys.index("label")],) * len(followers))

    def __call__(self, data: Item) -> Item | list[Item]:
        given = data | (self._on_one_grid(data) if self.moves else {"image": data["image"].astype(np.float32)})
        result = self.transform(given)
        return [self._back(one, data) for one in result] if isinstance(result, list) else self._back(result, data)

    def _on_one_grid(self, data: Item) -> Item:
        """As floats, and with the anatomy's coarser maps enlarged, as one transform has one grid."""
        _, rows, columns = data["image"].shape
        planes = {key: torch.from_numpy(data[key].astype(np.float32)) for key in PLANES if key in data}
        for key in ("label", "weight") if "vessels" in data else ():
            planes[key] = planes[key].repeat_interleave(CELL_PX, 1).repeat_interleave(CELL_PX, 2)[:, :rows, :columns]
        return planes

    def _back(self, result: Item, data: Item) -> Item:
        planes = {key: as_array(result[key]) for key in PLANES if key in data}
        if self.is_one_sided and not all(np.array_equal(plane, data[key]) for key, plane in planes.items()):
            name = type(self.transform).__name__
            raise InputError(f"{name} would move the image and its label apart; give it the keys image and label")
        if not self.moves:
            if "vessels" in data:  # the anatomy's own transforms take bytes
                planes["image"] = _as_type(planes["image"], data["image"].dtype)
            return result | planes
        for key in ("label", "weight"):
            if "vessels" in data:
                planes[key] = np.stack([to_cells(plane) for plane in planes[key]])
            planes[key] = planes[key].clip(0, data[key].max())  # cubic resampling overshoots
        planes = {key: _as_type(plane, data[key].dtype) for key, plane in planes.items()}
        return planes | ({"landmarks": []} if "landmarks" in data else {})  # they only say where to cut patches


class _RandomForeign(_Foreign, Randomizable):
    transform: Any

    def set_random_state(self, seed: int | None = None, state: np.random.RandomState | None = None) -> Randomizable:
        self.transform.set_random_state(seed, state)
        return self


def _as_type(plane: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return np.ascontiguousarray(np.rint(plane).clip(0, 255) if dtype == np.uint8 else plane, dtype)
