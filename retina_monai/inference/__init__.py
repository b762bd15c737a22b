"""From a photograph to its layers: prepare, forward, restore."""

from retina_monai.inference.anatomist import Anatomist
from retina_monai.inference.segmentation import Segmentation
from retina_monai.inference.segmenter import Segmenter

__all__ = ["Anatomist", "Segmentation", "Segmenter"]
