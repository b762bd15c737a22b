"""The default network."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from retina_monai.networks.blocks import logit_head


def conv_norm(
    in_channels: int, out_channels: int, kernel_size: int = 3, stride: int = 1, padding: int = 1
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, kernel_size, stride, padding, bias=False),
        nn.BatchNorm2d(out_channels),
    )


class Residual(nn.Module):
    def __init__(self, channels: int, convolutions: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for _ in range(convolutions):
            layers += [conv_norm(channels, channels), nn.ReLU(inplace=True)]
        self.body = nn.Sequential(*layers[:-1])

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(x + self.body(x))


class Up(nn.Module):
    def __init__(self, in_channels: int, out_channels: int, convolutions: int) -> None:
        super().__init__()
        self.narrow = conv_norm(in_channels, out_channels, 1, padding=0)
        self.refine = Residual(out_channels, convolutions)

    def forward(self, x: torch.Tensor, skip: torch.Tensor) -> torch.Tensor:
        return self.refine(skip + nn.functional.interpolate(self.narrow(x), scale_factor=2.0))


class VesselLite(nn.Module):
    """A residual U-Net with no layer at full resolution, which is where its speed comes from.

    A 4x4 stem halves the image, skips are added, and a pixel shuffle gives each cell's four logits. Height and
    width must be multiples of stem_stride * 2 ** (len(channels) - 1).

    Args:
        stem_stride: with 4, the stem quarters the image, and the output has half of its height and width.
        channels: the width of each level. Multiples of 16 fill a CPU's vector registers.
        down_convolutions: 3x3 convolutions at each level on the way down.
        up_convolutions: the same on the way up, finest level first.
    """

    def __init__(
        self,
        *,
        in_channels: int = 1,
        out_channels: int = 1,
        stem_stride: int = 2,
        channels: Sequence[int] = (16, 32, 64, 96),
        down_convolutions: Sequence[int] = (1, 2, 2, 2),
        up_convolutions: Sequence[int] = (2, 2, 1),
    ) -> None:
        super().__init__()
        stem = conv_norm(in_channels, channels[0], stem_stride + 2, stem_stride, padding=1)
        shrink = [stem, *(conv_norm(a, b, 3, 2) for a, b in pairwise(channels))]
        self.down = nn.ModuleList(
            nn.Sequential(layer, nn.ReLU(inplace=True), Residual(width, count))
            for layer, width, count in zip(shrink, channels, down_convolutions, strict=True)
        )
        levels = list(zip(channels[1:], channels[:-1], up_convolutions, strict=True))
        self.up = nn.ModuleList(Up(*level) for level in reversed(levels))
        self.head = nn.Sequential(logit_head(channels[0], 4 * out_channels), nn.PixelShuffle(2))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        skips = []
        for down in self.down:
            x = down(x)
            skips.append(x)
        x = skips.pop()
        for up in self.up:
            x = up(x, skips.pop())
        return self.head(x)
