"""MSR-Net, the generator of MSR-GAN (Kar et al.): a U-Net whose encoder has inception residual blocks."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from retina_monai.networks.blocks import conv_relu_norm, logit_head, same_conv


class InceptionResidualBlock(nn.Module):
    """1x1, 1x3, 3x1 and 3x3 branches, each behind a 1x1 reduction. Their outputs are concatenated with the input."""

    def __init__(self, channels: int, branch_channels: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList([same_conv(channels, branch_channels, (1, 1))])
        for size in ((1, 3), (3, 1), (3, 3)):
            reduction = same_conv(channels, branch_channels, (1, 1))
            self.branches.append(nn.Sequential(reduction, same_conv(branch_channels, branch_channels, size)))
        self.out_channels = channels + 4 * branch_channels

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.cat([x] + [branch(x) for branch in self.branches], 1)


class DecoderUnit(nn.Module):
    def __init__(self, in_channels: int, channels: int) -> None:
        super().__init__()
        self.up = nn.ConvTranspose2d(in_channels, channels, 2, 2)
        self.merge = conv_relu_norm(2 * channels, channels)

    def forward(self, x: torch.Tensor, skip: torch.Tensor) -> torch.Tensor:
        return self.merge(torch.cat([self.up(x), skip], 1))


class MSRNet(nn.Module):
    """Height and width must be multiples of 2 ** (len(channels) - 1).

    Args:
        channels: the width of the first two convolutions, then of each inception level.
        inception: false leaves only each level's plain convolution.
    """

    def __init__(
        self,
        *,
        in_channels: int = 1,
        channels: Sequence[int] = (16, 32, 48, 64, 96, 128),
        inception: bool = True,
        dropout: float = 0.5,
    ) -> None:
        super().__init__()
        self.stem = nn.Sequential(conv_relu_norm(in_channels, channels[0]), conv_relu_norm(channels[0], channels[0]))
        self.encoder = nn.ModuleList()
        for level, (narrow, wide) in enumerate(pairwise(channels)):
            block = InceptionResidualBlock(narrow, 16 * max(1, narrow // 48))
            entry = [nn.MaxPool2d(2), nn.Dropout(float(dropout) if level else 0.0)]
            body = [block, conv_relu_norm(block.out_channels, wide)] if inception else [conv_relu_norm(narrow, wide)]
            self.encoder.append(nn.Sequential(*entry, *body))
        self.decoder = nn.ModuleList(DecoderUnit(wide, narrow) for wide, narrow in pairwise(reversed(channels)))
        self.head = logit_head(channels[0])

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x, skips = self.stem(x), []
        for level in self.encoder:
            skips.append(x)
            x = level(x)
        for unit in self.decoder:
            x = unit(x, skips.pop())
        return self.head(x)
