"""Where bundles are. No torch."""

import os
from pathlib import Path

from retina_monai.errors import InputError, listing

DEFAULT_BUNDLE, ANATOMY_BUNDLE = "vessel_lite", "anatomy"
_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has them inside the package, and a checkout beside it.
SHIPPED = _PACKAGE / "bundles" if (_PACKAGE / "bundles").is_dir() else _PACKAGE.parent / "bundles"


def shipped_bundles() -> list[str]:
    return sorted(path.parents[1].name for path in SHIPPED.glob("*/configs/inference.json"))


def vessel_bundles() -> list[str]:
    return [name for name in shipped_bundles() if not is_anatomy(SHIPPED / name)]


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


def is_anatomy(root: Path) -> bool:
    return b'"anatomist"' in (root / "configs/inference.json").read_bytes()


def find_bundles(
    bundle: str | os.PathLike[str] | None, anatomy: bool | str | os.PathLike[str] | None
) -> tuple[Path, Path | None]:
    """The vessel bundle and, if one is wanted, the anatomy bundle, which may also be given as `bundle`."""
    if is_anatomy(vessels := find_bundle(bundle)) and anatomy in (None, False, True):
        return find_bundle(None), vessels
    if not anatomy:
        return vessels, None
    if not is_anatomy(root := find_bundle(ANATOMY_BUNDLE if anatomy is True else anatomy)):
        raise InputError(f"{anatomy} is a vessel bundle, not an anatomy bundle")
    return vessels, root


def _is_trained(root: Path) -> bool:
    return all((root / part).is_file() for part in ("configs/inference.json", "models/model.pt"))
