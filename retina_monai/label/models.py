"""A served model: the bundle that it began as, and the rounds of training since."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import retina_monai
from retina_monai.bundle.locate import DEFAULT_BUNDLE, SHIPPED, find_bundle, is_anatomy, shipped_bundles
from retina_monai.bundle.output import WEIGHTS, WORK_FOLDER
from retina_monai.bundle.workflow import open_workflow
from retina_monai.errors import InputError, unburied
from retina_monai.inference import Segmentation
from retina_monai.label.segments import ANATOMY_SEGMENTS, VESSEL_SEGMENTS

ROUND_FILE = f"{WORK_FOLDER}/round.json"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    """Each round is a bundle of its own in `folder`. `options` hold for both inference and training."""

    name: str
    origin: Path
    folder: Path
    options: dict[str, Any]

    @cached_property
    def is_anatomy(self) -> bool:
        return is_anatomy(self.origin)

    @property
    def segments(self) -> dict[str, int]:
        return ANATOMY_SEGMENTS if self.is_anatomy else VESSEL_SEGMENTS

    def rounds(self) -> dict[Path, dict[str, Any]]:
        return {
            path.parents[1]: json.loads(path.read_bytes()) for path in sorted(self.folder.glob(f"round_*/{ROUND_FILE}"))
        }

    def served(self) -> Path:
        return [self.origin, *(root for root, facts in self.rounds().items() if facts["outcome"]["served"])][-1]

    def segment(self, image: Path) -> Segmentation:
        return retina_monai.segment(image, bundle=self.served(), **self.options)

    def description(self) -> str:
        root, what = self.served(), "Arteries, veins and the optic disc" if self.is_anatomy else "Retinal vessels"
        return f"{what}, by {self.name}" + ("" if root == self.origin else f" after {root.name}")

    def check(self) -> None:
        """Raise now if the weights don't fit, and not at an annotator's first click."""
        with unburied():
            parser = open_workflow(self.served(), "inference", self.options).parser
            parser.get_parsed_content("anatomist" if self.is_anatomy else "segmenter")
        for other in self.folder.parent.glob("*-*"):
            if other != self.folder and other.name.rpartition("-")[0] == self.name:
                logger.warning("%s began from other weights; to serve a round of it, give that with --bundle.", other)


def find_models(own: Sequence[str], store: Path, options: dict[str, Any]) -> dict[str, Model]:
    """The user's own come first, then the default, as Slicer runs the first."""
    roots: dict[str, Path] = {}
    names: list[str | Path] = [*own, *(SHIPPED / name for name in (DEFAULT_BUNDLE, *shipped_bundles()))]
    for root in (find_bundle(name).resolve() for name in names):
        if roots.setdefault(root.name, root) != root:
            raise InputError(f"{roots[root.name]} and {root} would both be served as '{root.name}'; rename your folder")
    return {name: Model(name, root, store / f"{name}-{weights_id(root)}", options) for name, root in roots.items()}


def weights_id(root: Path) -> str:
    return hashlib.sha256((root / WEIGHTS).read_bytes()).hexdigest()[:8]
