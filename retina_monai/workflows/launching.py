"""From the options of `segment` to a bundle and its overrides, for the command and the Python call alike."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from retina_monai.bundle.locate import find_bundles

Place = str | os.PathLike[str]


def inference_job(
    inputs: Iterable[Place], out: Place, bundle: Place | None, anatomy: bool | Place, **settings: Any
) -> tuple[Path, dict[str, Any]]:
    """With anatomy it is that bundle which runs, and it calls on the vessel bundle. `settings` are config keys."""
    vessels, anatomy_root = find_bundles(bundle, anatomy)
    overrides = {"dataset_dir": [Path(name) for name in inputs], "output_dir": Path(out), **settings}
    return (anatomy_root, overrides | {"vessel_bundle": vessels}) if anatomy_root else (vessels, overrides)
