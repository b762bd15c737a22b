"""What a vessel network's output channels mean."""

import torch
from monai.networks import eval_mode

from retina_monai.errors import InputError

SAMPLE_SIDE_PX = 128


def output_channels(network: torch.nn.Module, input_channels: int = 1) -> int:
    sample = torch.zeros(1, input_channels, SAMPLE_SIDE_PX, SAMPLE_SIDE_PX, device=next(network.parameters()).device)
    with eval_mode(network):
        return network(sample).shape[1]


def vessel_logits(logits: torch.Tensor) -> torch.Tensor:
    """One channel, from that or from background and vessel. The sigmoid of their difference is their softmax."""
    channels = logits.shape[-3]
    if channels > 2:
        raise InputError(f"a vessel network gives one channel, or two for background and vessel, but not {channels}")
    return logits if channels == 1 else logits[..., 1:, :, :] - logits[..., :1, :, :]
