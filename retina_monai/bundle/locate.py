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


def find_bundle(name: str | os.PathLike[str] | None) -> Path:
    """The folder of a shipped bundle, by its name, or of any bundle, by its path. None means the default."""
    shipped = shipped_bundles()
    root = SHIPPED / DEFAULT_BUNDLE if name is None else Path(name).absolute()
    if name in shipped:
        if _is_trained(root) and not root.samefile(SHIPPED / name):
            raise InputError(f"'{name}' could mean two bundles; give ./{name} for yours, or {SHIPPED / name}")
        root = SHIPPED / name
    if not _is_trained(root):
        others = f", nor one of {listing(shipped)}" if shipped else ""
        raise InputError(f"{name or root} is not a trained bundle's folder{others}")
    return root


def _is_trained(root: Path) -> bool:
    return all((root / part).is_file() for part in ("configs/inference.json", "models/model.pt"))
