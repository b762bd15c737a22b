"""A bundle's `evaluation`: its own inference, scored by the code that scores anyone's masks."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from retina_monai import processes
from retina_monai.bundle.locate import is_anatomy
from retina_monai.bundle.workflow import inference_keys, open_workflow
from retina_monai.datasets import ANATOMY, VESSELS, scoring_cases
from retina_monai.datasets.places import places
from retina_monai.errors import InputError
from retina_monai.evaluation import Evaluation, evaluate
from retina_monai.evaluation.output import check_free


def evaluate_bundle(
    bundle_root: str | os.PathLike[str],
    dataset_dir: str | os.PathLike[str] | None,
    output_dir: str | os.PathLike[str] | None,
    settings: Mapping[str, Any] | None = None,
    **overrides: Any,
) -> Evaluation:
    """The masks go to `output_dir/predictions`, and the figures to `output_dir`.

    Those of the `settings` that decide a mask, such as `threshold`, are passed on to the inference.
    """
    if dataset_dir is None or output_dir is None:
        raise InputError("give a dataset_dir to score on, and an output_dir")
    check_free(Path(output_dir))
    predictions = Path(output_dir, "predictions")
    kinds = (*VESSELS, *ANATOMY, "eye") if is_anatomy(Path(bundle_root)) else VESSELS
    found = scoring_cases(source := Path(dataset_dir), kinds)
    placed = zip(found, places([case.input for case in found], source.parent), strict=True)
    cases = [replace(case, place=place, source=source) for case, place in placed]
    overrides |= {key: settings[key] for key in inference_keys(Path(bundle_root)) if settings and key in settings}
    workflow = open_workflow(
        Path(bundle_root), "inference", overrides | {"probability": True, "output_dir": predictions}
    )
    # The cases go round the parser, which would read a file's name as an expression.
    workflow.parser["dataset"] = {"_target_": lambda: cases}
    workflow.run()
    return processes.on_first(lambda: evaluate(predictions, source, Path(output_dir)))
