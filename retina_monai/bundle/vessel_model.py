"""A vessel bundle, as the anatomy bundle's config takes it in."""

import os

from retina_monai.bundle.locate import find_bundle, is_anatomy
from retina_monai.bundle.workflow import open_workflow
from retina_monai.errors import InputError


class VesselModel:
    """The `segmenter` and the `provenance` that the bundle's own inference would use."""

    def __init__(self, bundle: str | os.PathLike[str] | None, device: object = None, exported: bool = True) -> None:
        if is_anatomy(root := find_bundle(bundle)):
            raise InputError(f"{root} is an anatomy bundle, which needs a vessel bundle beside it")
        parser = open_workflow(root, "inference", {"device": device, "exported": exported}).parser
        self.segmenter = parser.get_parsed_content("segmenter")
        self.provenance = parser.get_parsed_content("evaluator::provenance")
