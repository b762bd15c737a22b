"""Importing MONAI in under half the time.

MONAI imports every optional package that is installed, mostly for parts of it that a bundle never calls. Here each is
imported when MONAI first uses it, so all of MONAI still works in the program that called us.
"""

import gc
import importlib
import importlib.util
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

from retina_monai.core.memory import collecting_paused

# MONAI only calls what it takes from these, or asks it for an attribute or an instance check.
DEFERRED = (
    "itk",
    "matplotlib",
    "nibabel",
    "pandas",
    "pydicom",
    "scipy",
    "skimage",
    "sklearn",
    "tensorboard",
    "torch.utils.tensorboard",
    "torchvision",
)
_importing = threading.Lock()


class _Deferred:
    """Stands for a module, class or function until it is used."""

    def __init__(self, load: Callable[[], Any]) -> None:
        self._load = cache(load)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._load(), name)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._load()(*arguments, **options)

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, self._load())

    def __mro_entries__(self, bases: tuple[type, ...]) -> tuple[type]:
        return (self._load(),)


def import_monai() -> None:
    """Does nothing in a program that has imported MONAI itself."""
    with _importing:
        if "monai" not in sys.modules:
            _import_package()


@collecting_paused()
def _import_package() -> None:
    spec: Any = importlib.util.find_spec("monai")
    sys.modules["monai"] = monai = importlib.util.module_from_spec(spec)
    try:
        vars(monai)["__version__"] = importlib.import_module("monai._version").get_versions()["version"]
        with _deferring(_import_utils()):
            spec.loader.exec_module(monai)
            importlib.import_module("monai.bundle")
    except BaseException:  # as after Ctrl-C in a notebook, where the next try must start afresh
        for name in [name for name in sys.modules if f"{name}.".startswith("monai.")]:
            del sys.modules[name]
        raise
    if not gc.get_freeze_count():  # what the caller's program froze must stay so
        gc.freeze()
        gc.unfreeze()  # to the oldest generation at once, and not by way of two collections


def _import_utils() -> Any:
    """`monai.utils`, ahead of its package. It has `optional_import`, and itself imports three slow things."""
    importlib.import_module("torch")
    optimizers = "torch.distributed.optim"  # of which Ignite wants one class, for an instance check
    zero = _Deferred(lambda: importlib.import_module(optimizers).ZeroRedundancyOptimizer)
    stand_ins = {"matplotlib.pyplot": None, "pandas": None, optimizers: SimpleNamespace(ZeroRedundancyOptimizer=zero)}
    stand_ins = {name: stand_in for name, stand_in in stand_ins.items() if name not in sys.modules}
    sys.modules.update(stand_ins)  # type: ignore[arg-type]
    try:
        return importlib.import_module("monai.utils")
    finally:
        for name in stand_ins:
            del sys.modules[name]


@contextmanager
def _deferring(utils: Any) -> Iterator[None]:
    at_once, is_deferring = utils.optional_import, True

    def optional_import(module: str, *arguments: Any, **options: Any) -> tuple[Any, bool]:
        find = partial(at_once, module, *arguments, **options)
        return (_Deferred(lambda: find()[0]), True) if is_deferring and _is_deferred(module) else find()

    utils.optional_import = utils.module.optional_import = optional_import
    utils.jupyter_utils.plt, utils.jupyter_utils.has_matplotlib = optional_import("matplotlib.pyplot")
    utils.profiling.pd, utils.profiling.has_pandas = optional_import("pandas")
    try:
        yield
    finally:
        is_deferring = False


def _is_deferred(module: str) -> bool:
    package = next((name for name in DEFERRED if f"{module}.".startswith(f"{name}.")), None)
    return package is not None and importlib.util.find_spec(package) is not None
