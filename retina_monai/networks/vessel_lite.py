"""The default network."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from retina_monai.networks.blocks import RoundedConv2d, logit_head

CEILING = 6.0  # ReLU6's


def conv_norm(
    in_channels: int, out_channels: int, size: int = 3, stride: int = 1, padding: int = 1, *, eight_bit: bool = False
) -> nn.Sequential:
    convolution = RoundedConv2d if eight_bit else nn.Conv2d
    return nn.Sequential(
        convolution(in_channels, out_channels, size, stride, padding, bias=False), nn.BatchNorm2d(out_channels)
    )


def rectifier(eight_bit: bool) -> nn.Module:
    return nn.ReLU6() if eight_bit else nn.ReLU(inplace=True)


class Residual(nn.Module):
    def __init__(self, channels: int, convolutions: int, eight_bit: bool) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for _ in range(convolutions):
            layers += [conv_norm(channels, channels, eight_bit=eight_bit), rectifier(eight_bit)]
        self.body, self.eight_bit = nn.Sequential(*layers[:-1]), eight_bit

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x + self.body(x)
        return nn.functional.relu6(x) if self.eight_bit else torch.relu(x)


class Up(nn.Module):
    def __init__(self, in_channels: int, out_channels: int, convolutions: int, eight_bit: bool) -> None:
        super().__init__()
        self.narrow = conv_norm(in_channels, out_channels, 1, padding=0, eight_bit=eight_bit)
        self.refine = Residual(out_channels, convolutions, eight_bit)
        self.bound = CEILING if eight_bit else None

    def forward(self, x: torch.Tensor, skip: torch.Tensor) -> torch.Tensor:
        x = nn.functional.interpolate(self._bounded(self.narrow(x)), scale_factor=2.0)
        return self.refine(self._bounded(skip + x))

    def _bounded(self, x: torch.Tensor) -> torch.Tensor:
        bound = self.bound
        return x if bound is None else nn.functional.hardtanh(x, -bound, bound)


class VesselLite(nn.Module):
    """A residual U-Net with no layer at full resolution, which is where its speed comes from.

    A 4x4 stem halves the image, skips are added, and a pixel shuffle gives each cell's four logits. Height and
    width must be multiples of stem_stride * 2 ** (len(channels) - 1).

    Args:
        stem_stride: with 4, the stem quarters the image, and the output has half of its height and width.
        channels: the width of each level. Multiples of 16 fill a CPU's vector registers.
        down_convolutions: 3x3 convolutions at each level on the way down.
        up_convolutions: the same on the way up, finest level first.
        eight_bit: between the stem and the head, round the weights and bound the activations, in training too. A CPU
            then runs those layers on bytes, with nothing to calibrate.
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
        eight_bit: bool = False,
    ) -> None:
        super().__init__()
        self.eight_bit = eight_bit
        stem = conv_norm(in_channels, channels[0], stem_stride + 2, stem_stride, padding=1)
        shrink = [stem, *(conv_norm(a, b, 3, 2, eight_bit=eight_bit) for a, b in pairwise(channels))]
        self.down = nn.ModuleList(
            nn.Sequential(layer, rectifier(eight_bit), Residual(width, count, eight_bit))
            for layer, width, count in zip(shrink, channels, down_convolutions, strict=True)
        )
        levels = list(zip(channels[1:], channels[:-1], up_convolutions, strict=True))
        self.up = nn.ModuleList(Up(*level, eight_bit) for level in reversed(levels))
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
