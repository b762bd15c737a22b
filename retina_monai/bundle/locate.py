"""Where bundles are. No torch."""

import os
from pathlib import Path

from retina_monai.errors import InputError, listing

DEFAULT_BUNDLE = "vessel_lite"
_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has them inside the package, and a checkout beside it.
SHIPPED = _PACKAGE / "bundles" if (_PACKAGE / "bundles").is_dir() else _PACKAGE.parent / "bundles"


def shipped_bundles() -> list[str]:
    return sorted(path.parents[1].name for path in SHIPPED.glob("*/configs/inference.json"))


def find_bundle(name: str | os.PathLike[str]) -> Path:
    """The folder of a shipped bundle, by its name, or of any bundle, by its path."""
    root = SHIPPED / name if name in shipped_bundles() else Path(name).absolute()
    if not all((root / part).is_file() for part in ("configs/inference.json", "models/model.pt")):
        raise InputError(f"{name} is neither a trained bundle's folder nor one of {listing(shipped_bundles())}")
    return root
