"""Running a network over a whole image."""

from retina_monai.inferers.mirror import MirrorInferer
from retina_monai.inferers.patches import PatchInferer
from retina_monai.inferers.window import WindowInferer

__all__ = ["MirrorInferer", "PatchInferer", "WindowInferer"]
