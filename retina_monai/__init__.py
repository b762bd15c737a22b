"""Retinal vessel segmentation and measurement, as MONAI bundles.

>>> result = retina_monai.segment("eye.jpg", anatomy=True)
>>> rows = retina_monai.segment_cohort("cohort.csv", out="results", anatomy=True, measure=True)
>>> study = retina_monai.summarise("results", by="diagnosis")
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from retina_monai.api.cohorts import segment_cohort, summarise
    from retina_monai.api.photographs import segment
    from retina_monai.errors import InputError
    from retina_monai.inference import Segmentation
    from retina_monai.measure import Measurements, measure_eye, measure_vessels
    from retina_monai.study import Study

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "Measurements",
    "Segmentation",
    "Study",
    "measure_eye",
    "measure_vessels",
    "segment",
    "segment_cohort",
    "summarise",
]
_HOMES = {
    "api.cohorts": ("segment_cohort", "summarise"),
    "api.photographs": ("segment",),
    "errors": ("InputError",),
    "inference": ("Segmentation",),
    "measure": ("Measurements", "measure_eye", "measure_vessels"),
    "study": ("Study",),
}

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads this as it is imported
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")  # MLflow, if `tracking=` asks for it


def __getattr__(name: str) -> Any:
    """Each name is imported when it is first used, as torch and MONAI take seconds."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *(name for name in globals() if name.startswith("__"))]
