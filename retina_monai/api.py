"""The Python call."""

import os
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from retina_monai.bundle.locate import find_bundles
from retina_monai.bundle.workflow import open_workflow
from retina_monai.core.threads import usable_cores
from retina_monai.errors import unburied
from retina_monai.inference.segmenter import Segmentation

_loading = threading.Lock()


def segment(
    image: str | os.PathLike[str] | np.ndarray,
    *,
    bundle: str | os.PathLike[str] | None = None,
    anatomy: bool | str | os.PathLike[str] = False,
    device: str | None = None,
    fov_diameter_px: float | None = None,
    um_per_px: float | None = None,
) -> Segmentation:
    """Segment one photograph: a file, or an array of shape (rows, columns) or (rows, columns, 3) in RGB order.

    With `anatomy`, which is true or a trained anatomy bundle, the result has `arteries`, `veins`, `disc` and `fovea`.

    Raises:
        InputError: the image or the bundle can't be used; the message says why.
    """
    vessels, anatomy_root = find_bundles(bundle, anatomy)
    segmenter = _model(vessels, "segmenter", device)
    anatomist = _model(anatomy_root, "anatomist", device) if anatomy_root else None
    with unburied(image if isinstance(image, str | os.PathLike) else None):
        found = segmenter({"image": image, "fov_diameter_px": fov_diameter_px, "um_per_px": um_per_px})
        return found.with_anatomy(anatomist(found.picture, found.field, found.mask)) if anatomist else found


def _model(root: Path, key: str, device: str | None) -> Any:
    with _loading:
        changed = tuple(path.stat().st_mtime_ns for path in (root / "models/model.pt", root / "configs/inference.json"))
        return _loaded(root, key, device, changed)


@lru_cache(maxsize=4)
def _loaded(root: Path, key: str, device: str | None, changed: tuple[int, ...]) -> Any:
    """`changed` is in the cache's key, so that a retrained bundle is loaded again."""
    with unburied():
        parser = open_workflow(root, "inference", {"device": device, "network::threads": usable_cores()}).parser
        return parser.get_parsed_content(key)
