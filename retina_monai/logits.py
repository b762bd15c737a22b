"""What a vessel network's output channels mean."""

import torch

from retina_monai.errors import InputError


def vessel_logits(logits: torch.Tensor) -> torch.Tensor:
    """One channel, from that or from background and vessel. The sigmoid of their difference is their softmax."""
    channels = logits.shape[-3]
    if channels > 2:
        raise InputError(f"a vessel network gives one channel, or two for background and vessel, but not {channels}")
    return logits if channels == 1 else logits[..., 1:, :, :] - logits[..., :1, :, :]
