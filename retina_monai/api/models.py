"""Models that are loaded once, and shared by the calls that follow."""

import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

from retina_monai.bundle.workflow import open_workflow
from retina_monai.errors import unburied

_loading = threading.Lock()


def load_model(root: Path, key: str, device: str | None, threads: int) -> Any:
    """The part `key` of a bundle's inference config, whose network spreads one image over that many threads."""
    with _loading:
        changed = tuple(path.stat().st_mtime_ns for path in (root / "models/model.pt", root / "configs/inference.json"))
        return _loaded(root, key, device, threads, changed)


@lru_cache(maxsize=8)
def _loaded(root: Path, key: str, device: str | None, threads: int, changed: tuple[int, ...]) -> Any:
    """`changed` is in the cache's key, so that a retrained bundle is loaded again."""
    with unburied():
        parser = open_workflow(root, "inference", {"device": device, "network::threads": threads}).parser
        return parser.get_parsed_content(key)
