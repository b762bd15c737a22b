"""Telling photographs by their pixels."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from retina_monai.core.case import Case
from retina_monai.errors import unburied
from retina_monai.imaging.signature import Originals, signature
from retina_monai.io.photograph import pixel_hash, read_photograph


def identified(case: Case, pixels: np.ndarray | None = None) -> Case:
    """With its `pixel_hash` and `signature`. The photograph is read unless its pixels are given."""
    if pixels is None:
        with unburied(case.image):
            pixels = read_photograph(case.image).pixels
    return replace(case, pixel_hash=pixel_hash(pixels), signature=signature(pixels))


def with_copies(hashes: Iterable[str], signatures: Mapping[str, str], cases: Iterable[Case]) -> set[str]:
    """The pixel hashes, and those of the cases that are resized or recompressed copies of their photographs."""
    known = set(hashes)
    originals = Originals({digest: signatures[digest] for digest in known & signatures.keys()})
    return known | {case.pixel_hash for case in cases if originals.of(case.signature)}
