"""SciPy, whose parts take a tenth of a second or more to import, and which plain segmenting does without."""

import importlib
import threading
from types import ModuleType
from typing import Any


class _Parts:
    """Imports a part when it is first used. Two threads that did so at once could meet half-made modules."""

    def __init__(self, package: str) -> None:
        self._package, self._importing = package, threading.Lock()

    def __getattr__(self, name: str) -> ModuleType:
        if name.startswith("_"):
            raise AttributeError(name)
        with self._importing:
            setattr(self, name, part := importlib.import_module(f"{self._package}.{name}"))
        return part


scipy: Any = _Parts("scipy")
