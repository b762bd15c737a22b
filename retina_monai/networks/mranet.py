"""MRANet (Yi et al. 2022): a U-Net with multi-scale residual blocks, attention and multi-level feature fusion."""

from collections.abc import Sequence

import torch
from torch import nn

from retina_monai.networks.blocks import (
    DOConv2d,
    DropBlock,
    Recomputable,
    conv_relu_norm,
    logit_head,
    norm_relu,
    same_conv,
)

NORM_MOMENTUM = 0.02  # a few small patches give noisy statistics, so average over more batches than PyTorch would


class ChannelAttention(nn.Module):
    """ECA: a 1D convolution along the channels' maxima and means over the window."""

    def __init__(self) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(1, 1, 3, padding=1, bias=False)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        # The convolution is linear, so one pass over the sum is the sum of two passes.
        pooled = nn.functional.adaptive_max_pool2d(x, 1) + nn.functional.adaptive_avg_pool2d(x, 1)
        return self.convolution(pooled.flatten(1)[:, None]).sigmoid().transpose(1, 2)[..., None]


class SpatialAttention(nn.Module):
    """A 7x7 convolution over each pixel's maximum and mean."""

    def __init__(self) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.convolution(torch.cat([x.amax(1, keepdim=True), x.mean(1, keepdim=True)], 1)).sigmoid()


class AttentionBlock(Recomputable):
    """Channel and spatial attention in parallel, added."""

    def __init__(self) -> None:
        super().__init__()
        self.channel, self.spatial = ChannelAttention(), SpatialAttention()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x * self.channel(x) + x * self.spatial(x)


class MSRBlock(Recomputable):
    """The multi-scale residual block: three branches summed, DropBlock, attention, and the input added."""

    def __init__(self, in_channels: int, channels: int, drop_rate: float, attention: bool) -> None:
        super().__init__()
        self.over_parameterised = nn.Sequential(
            norm_relu(DOConv2d(in_channels, channels)), norm_relu(DOConv2d(channels, channels))
        )
        self.dilated = nn.Sequential(
            same_conv(in_channels, channels, dilation=3), same_conv(channels, channels, dilation=3)
        )
        self.asymmetric = nn.Sequential(
            same_conv(in_channels, channels),
            same_conv(channels, channels, (1, 3)),
            same_conv(channels, channels, (3, 1)),
        )
        self.drop = DropBlock(drop_rate)
        self.attention = AttentionBlock() if attention else nn.Identity()
        self.shortcut = nn.Conv2d(in_channels, channels, 1) if in_channels != channels else nn.Identity()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        branches = self.over_parameterised(x) + self.dilated(x) + self.asymmetric(x)
        return self.attention(self.drop(branches)) + self.shortcut(x)


class MLFBlock(Recomputable):
    """Multi-level feature fusion: earlier blocks' outputs, narrowed and brought to this level, beside its input.

    Args:
        sources: each earlier block's channels, and how many levels coarser than this one it is.
    """

    def __init__(self, sources: Sequence[tuple[int, int]], channels: int, drop_rate: float) -> None:
        super().__init__()
        self.paths = nn.ModuleList(
            nn.Sequential(DropBlock(drop_rate), nn.Conv2d(width, channels, 1), self._resize(channels, coarser))
            for width, coarser in sources
        )
        self.out_channels = channels * len(sources)

    @staticmethod
    def _resize(channels: int, coarser: int) -> nn.Module:
        if coarser > 0:
            return nn.ConvTranspose2d(channels, channels, 2**coarser, 2**coarser)
        return nn.MaxPool2d(2**-coarser) if coarser else nn.Identity()

    def forward(self, x: torch.Tensor, earlier: list[torch.Tensor]) -> torch.Tensor:
        fused = [x]
        for place, path in enumerate(self.paths):
            fused.append(path(earlier[place]))
        return torch.cat(fused, 1)


class Skip(nn.Module):
    """The plain U-Net's connection, in an MLF block's place."""

    def __init__(self, level: int, channels: int) -> None:
        super().__init__()
        self.level, self.out_channels = level, channels

    def forward(self, x: torch.Tensor, earlier: list[torch.Tensor]) -> torch.Tensor:
        return torch.cat([x, earlier[self.level]], 1)


class DecoderLevel(nn.Module):
    """The closing convolution of the level below, up-sampling, fusion, attention and this level's block."""

    def __init__(self, below: nn.Module, fusion: nn.Module, attention: nn.Module, block: nn.Module) -> None:
        super().__init__()
        self.below, self.fusion, self.attention, self.block = below, fusion, attention, block

    def forward(self, outputs: list[torch.Tensor]) -> torch.Tensor:
        return self.block(self.attention(self.fusion(self.below(outputs[-1]), outputs[:-1])))


class MRANet(nn.Module):
    """With `msr` off it is the paper's MRNet; with `mlf` and `attention` off too, its U-Net.

    Height and width must be multiples of 2 ** (len(channels) - 1).

    Args:
        recompute: trade time for memory in training, by activation checkpointing.
    """

    def __init__(
        self,
        *,
        in_channels: int = 1,
        channels: Sequence[int] = (16, 32, 64, 128),
        msr: bool = True,
        mlf: bool = True,
        attention: bool = True,
        drop_rate: float = 0.1,
        recompute: bool = False,
    ) -> None:
        super().__init__()

        def block(width_in: int, width: int) -> nn.Module:
            if msr:
                return MSRBlock(width_in, width, drop_rate, attention)
            return nn.Sequential(same_conv(width_in, width), same_conv(width, width))

        def closing(width: int, last: nn.Module) -> nn.Module:
            return nn.Sequential(conv_relu_norm(width, width), DropBlock(drop_rate), last)

        self.encoder = nn.ModuleList(
            nn.Sequential(nn.MaxPool2d(2) if level else nn.Identity(), block([in_channels, *channels][level], width))
            for level, width in enumerate(channels)
        )
        self.decoder = nn.ModuleList()
        levels = list(range(len(channels)))  # of each block so far
        for level in reversed(levels[:-1]):
            width, wider = channels[level], channels[level + 1]
            sources = [(channels[source], source - level) for source in levels[:-1]]
            fusion = MLFBlock(sources, width // 2, drop_rate) if mlf else Skip(level, width)
            # A multiple of 16 in all: at other widths, oneDNN's bfloat16 gradient of a dilated kernel can be NaN.
            upsampled = wider - (wider + fusion.out_channels) % 16 if wider > 16 else wider
            below = closing(wider, nn.ConvTranspose2d(wider, upsampled, 2, 2))
            gate = AttentionBlock() if attention else nn.Identity()
            self.decoder.append(DecoderLevel(below, fusion, gate, block(upsampled + fusion.out_channels, width)))
            levels.append(level)
        self.head = closing(channels[0], logit_head(channels[0]))
        for module in self.modules():
            if isinstance(module, Recomputable):
                module.recompute = recompute
            elif isinstance(module, nn.BatchNorm2d):
                module.momentum = NORM_MOMENTUM

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        outputs = []
        for level in self.encoder:
            x = level(x)
            outputs.append(x)
        for level in self.decoder:
            outputs.append(level(outputs))
        return self.head(outputs[-1])
