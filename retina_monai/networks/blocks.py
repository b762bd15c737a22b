"""Layers that more than one network uses, or that come from other papers."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

VESSEL_PRIOR = -2.5  # the logit of the share of a retina that is vessel


def logit_head(in_channels: int, out_channels: int = 1) -> nn.Conv2d:
    head = nn.Conv2d(in_channels, out_channels, 1)
    nn.init.constant_(head.bias, VESSEL_PRIOR)  # type: ignore[arg-type]
    return head


def conv_relu_norm(in_channels: int, out_channels: int, eps: float = 1e-3) -> nn.Sequential:
    """In the order that both papers give, and with Keras's epsilon."""
    convolution = nn.Conv2d(in_channels, out_channels, 3, padding=1)
    return nn.Sequential(convolution, nn.ReLU(inplace=True), nn.BatchNorm2d(out_channels, eps))


def norm_relu(convolution: nn.Conv2d) -> nn.Sequential:
    """Where a paper leaves the order open: this way, the norm folds into the convolution."""
    return nn.Sequential(convolution, nn.BatchNorm2d(convolution.out_channels), nn.ReLU(inplace=True))


def same_conv(in_channels: int, out_channels: int, size: tuple[int, int] = (3, 3), dilation: int = 1) -> nn.Sequential:
    padding = (dilation * (size[0] // 2), dilation * (size[1] // 2))
    return norm_relu(nn.Conv2d(in_channels, out_channels, size, padding=padding, dilation=dilation, bias=False))


class DOConv2d(nn.Conv2d):
    """A depthwise over-parameterised 3x3 convolution (Cao et al. 2022).

    Each input channel's nine taps pass through a learned 9x9 matrix, which starts as the identity.
    """

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, out_channels, 3, padding=1, bias=False)
        self.depthwise = nn.Parameter(torch.zeros(in_channels, 9, 9))  # less the identity, for weight decay's sake

    def kernel(self) -> torch.Tensor:
        taps = self.weight.flatten(2)
        return (taps + torch.einsum("ims,ois->oim", self.depthwise, taps)).reshape(self.weight.shape)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return nn.functional.conv2d(x, self.kernel(), padding=1)

    def folded(self) -> nn.Conv2d:
        plain = nn.Conv2d(self.in_channels, self.out_channels, 3, padding=1, bias=False)
        plain.weight = nn.Parameter(self.kernel().detach())
        return plain


def whole_steps(kernel: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """A kernel as whole numbers from -63 to 63, and what 1 stands for in each output channel.

    That is seven bits. With eight, AVX2's sum of two products would overflow, and CPUs would disagree.
    """
    step = kernel.abs().amax(dim=(1, 2, 3), keepdim=True).clamp(min=1e-3) / 63  # any finer, and a bias would overflow
    return (kernel / step).round(), step


class RoundedConv2d(nn.Conv2d):
    """Convolves with its kernel in `whole_steps`, and learns as if nothing had been rounded."""

    def kernel(self) -> torch.Tensor:
        counts, step = whole_steps(self.weight.detach())
        return counts * step + (self.weight - self.weight.detach())

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self._conv_forward(x, self.kernel(), None)

    def folded(self) -> nn.Conv2d:
        plain = nn.Conv2d(self.in_channels, self.out_channels, self.kernel_size, self.stride, self.padding, bias=False)  # type: ignore[arg-type]
        plain.weight = nn.Parameter(self.kernel().detach())
        return plain


class DropBlock(nn.Module):
    """Zero the share `rate` of each feature map, in squares of `size` (Ghiasi et al. 2018)."""

    def __init__(self, rate: float, size: int = 5) -> None:
        super().__init__()
        self.rate, self.size = float(rate), size

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if not self.training or self.rate == 0:
            return x
        # Squares may overlap each other and the edge, so every pixel has the same size² chances to be covered.
        chance = 1 - (1 - self.rate) ** (1 / self.size**2)
        shape = [x.shape[0], x.shape[2] + self.size - 1, x.shape[3] + self.size - 1, x.shape[1]]
        corners = (torch.rand(shape, device=x.device) < chance).to(x.dtype).permute(0, 3, 1, 2)
        return x * ((1 - nn.functional.max_pool2d(corners, self.size, stride=1)) / (1 - self.rate))


class Recomputable(nn.Module):
    """With `recompute` set, a block keeps no activations in training, and runs again for its gradients."""

    recompute = False

    def __call__(self, *inputs: Any) -> Any:
        if not (self.recompute and self.training):
            return super().__call__(*inputs)
        contexts = (nullcontext(), self._statistics_held())
        return checkpoint(super().__call__, *inputs, use_reentrant=False, context_fn=lambda: contexts)

    @contextmanager
    def _statistics_held(self) -> Iterator[None]:
        momenta = {norm: norm.momentum for norm in self.modules() if isinstance(norm, nn.BatchNorm2d)}
        for norm in momenta:
            norm.momentum = 0
        try:
            yield
        finally:
            for norm, momentum in momenta.items():
                norm.momentum = momentum
