"""Between MONAI's channel-first arrays or tensors and the planes that `imaging` works on."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from monai.config import NdarrayOrTensor
from monai.utils import convert_to_dst_type

from retina_monai.errors import InputError

Item = dict[Any, Any]


def as_array(image: NdarrayOrTensor) -> np.ndarray:
    return image.detach().cpu().numpy() if isinstance(image, torch.Tensor) else image


def finite_logits(logits: NdarrayOrTensor) -> np.ndarray:
    if not np.isfinite(array := as_array(logits)).all():
        raise InputError("the network's output is not finite; its weights may be damaged")
    return array


def like(array: np.ndarray, image: NdarrayOrTensor) -> NdarrayOrTensor:
    """A tensor, with its device and metadata, for whoever gave one."""
    return convert_to_dst_type(array, image, dtype=array.dtype)[0] if isinstance(image, torch.Tensor) else array


def map_planes(function: Callable[[np.ndarray], np.ndarray], image: NdarrayOrTensor) -> NdarrayOrTensor:
    planes = [function(plane) for plane in as_array(image)]
    return like(planes[0][None] if len(planes) == 1 else np.stack(planes), image)
