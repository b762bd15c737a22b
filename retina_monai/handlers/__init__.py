"""What happens around training steps. Under `torchrun`, only the first process validates and writes."""

from retina_monai.handlers.checkpoint import Checkpoint
from retina_monai.handlers.monitor import ProgressBar, TensorBoard
from retina_monai.handlers.validation import Validation

__all__ = ["Checkpoint", "ProgressBar", "TensorBoard", "Validation"]
