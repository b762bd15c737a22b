"""MSR-GAN's discriminators. Each gives a square mask one logit: high for an observer's, low for the generator's."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from retina_monai.errors import InputError
from retina_monai.networks.blocks import conv_relu_norm


class ViTDiscriminator(nn.Module):
    """A vision transformer with a class token, learned positions, pre-norm layers and ReLU, sized as the paper's."""

    def __init__(
        self,
        *,
        image_size: int,
        in_channels: int = 1,
        patch_size: int = 32,
        width: int = 1024,
        depth: int = 6,
        heads: int = 16,
    ) -> None:
        super().__init__()
        if image_size % patch_size:
            raise InputError(f"ViT patches of {patch_size} px don't tile a training patch of {image_size} px")
        self.embed = nn.Conv2d(in_channels, width, patch_size, patch_size)
        self.class_token = nn.Parameter(torch.zeros(1, 1, width))
        self.positions = nn.Parameter(0.02 * torch.randn(1, 1 + (image_size // patch_size) ** 2, width))
        options = {"dropout": 0.0, "batch_first": True, "norm_first": True}
        self.layers = nn.Sequential(
            *(nn.TransformerEncoderLayer(width, heads, 4 * width, **options) for _ in range(depth))  # type: ignore[arg-type]
        )
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        patches = self.embed(x).flatten(2).transpose(1, 2)
        tokens = torch.cat([self.class_token.expand(len(x), -1, -1), patches], 1) + self.positions
        return self.head(self.layers(tokens)[:, 0])


class CNNDiscriminator(nn.Sequential):
    """Four stages of convolution and pooling, and two fully connected layers."""

    def __init__(
        self, *, image_size: int, in_channels: int = 1, channels: Sequence[int] = (16, 32, 64, 64), hidden: int = 128
    ) -> None:
        stages = [nn.Sequential(conv_relu_norm(a, b), nn.MaxPool2d(2)) for a, b in pairwise([in_channels, *channels])]
        features = channels[-1] * (image_size // 2 ** len(channels)) ** 2
        super().__init__(*stages, nn.Flatten(), nn.Linear(features, hidden), nn.ReLU(), nn.Linear(hidden, 1))
