"""The final labels that annotators have saved in MONAI Label, by their photographs."""

import os
from functools import cache
from pathlib import Path

from retina_monai.datasets.served import FINAL, LABELS, is_served, saved_labels, served_cases
from retina_monai.io.files import find_images


class FinalLabels:
    """Each served folder is listed once, however its photographs were named to a run."""

    def __init__(self) -> None:
        self._around = cache(self._labels_around)

    def of(self, photograph: str) -> Path | None:
        """`photograph` is a real path."""
        return self._around(photograph.rpartition(os.sep)[0]).get(photograph)

    def _labels_around(self, folder: str) -> dict[str, Path]:
        if os.path.isdir(os.path.join(folder, LABELS, FINAL)) and is_served(root := Path(folder)):
            files = list(find_images(root))
            labels = saved_labels(root, files).get(FINAL, {})
            cases = served_cases(root, files) if labels else []
            return {os.path.realpath(case.image): labels[case.id] for case in cases if case.id in labels}
        return {} if (parent := os.path.dirname(folder)) == folder else self._around(parent)
