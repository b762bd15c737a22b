"""Retinal vessel segmentation and measurement, as MONAI bundles.

>>> result = retina_monai.segment("eye.jpg")
>>> result.mask, result.probability, result.fov
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from retina_monai.api import segment

__version__ = "0.1.0"
__all__ = ["segment"]

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads this as it is imported


def __getattr__(name: str) -> Any:
    """Import torch and MONAI, which take seconds, only for those who segment."""
    if name in __all__:
        return getattr(importlib.import_module("retina_monai.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
