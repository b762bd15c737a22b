"""The Python call."""

import os
import threading
from functools import lru_cache
from pathlib import Path

import numpy as np

from retina_monai.bundle.locate import find_bundle
from retina_monai.bundle.workflow import open_workflow
from retina_monai.core.threads import usable_cores
from retina_monai.errors import unburied
from retina_monai.inference.segmenter import Segmentation, Segmenter

_loading = threading.Lock()


def segment(
    image: str | os.PathLike[str] | np.ndarray,
    *,
    bundle: str | os.PathLike[str] | None = None,
    device: str | None = None,
    fov_diameter_px: float | None = None,
    um_per_px: float | None = None,
) -> Segmentation:
    """Segment one photograph: a file, or an array of shape (rows, columns) or (rows, columns, 3) in RGB order.

    Raises:
        InputError: the image or the bundle can't be used; the message says why.
    """
    root = find_bundle(bundle)
    with _loading:
        changed = tuple(path.stat().st_mtime_ns for path in (root / "models/model.pt", root / "configs/inference.json"))
        segmenter = _segmenter(root, device, changed)
    with unburied(image if isinstance(image, str | os.PathLike) else None):
        return segmenter({"image": image, "fov_diameter_px": fov_diameter_px, "um_per_px": um_per_px})


@lru_cache(maxsize=4)
def _segmenter(root: Path, device: str | None, changed: tuple[int, ...]) -> Segmenter:
    """`changed` is in the cache's key, so that a retrained bundle is loaded again."""
    with unburied():
        parser = open_workflow(root, "inference", {"device": device, "network::threads": usable_cores()}).parser
        return parser.get_parsed_content("segmenter")
