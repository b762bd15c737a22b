"""Importing MONAI in half the time, for a process that ends with its command."""

import importlib
import sys

from retina_monai.core.memory import collecting_paused, end_soon

# MONAI imports these whenever they are installed, for parts of it that no shipped bundle segments with.
UNUSED_IN_INFERENCE = (
    "ignite",
    "itk",
    "jsonschema",
    "matplotlib",
    "nibabel",
    "onnx",
    "pandas",
    "pydicom",
    "scipy",
    "skimage",
    "sklearn",
    "tensorboard",
    "torchvision",
)


def import_monai(without: tuple[str, ...] = ()) -> None:
    """MONAI takes the packages in `without` for missing. Others can still import them afterwards."""
    hidden = [name for name in without if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        with collecting_paused():
            importlib.import_module("monai.bundle")
            end_soon()
    finally:
        for name in hidden:
            del sys.modules[name]
