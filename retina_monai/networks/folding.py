"""The same function in fewer layers, for inference."""

import copy
from itertools import pairwise

from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from retina_monai.networks.blocks import DOConv2d, RoundedConv2d


def fold(network: nn.Module) -> nn.Module:
    """A copy in which each convolution is a plain one, with any batch norm that follows it built in."""
    network = copy.deepcopy(network).eval()
    for layers in [module for module in network.modules() if isinstance(module, nn.Sequential)]:
        for place, layer in enumerate(layers):
            if isinstance(layer, DOConv2d | RoundedConv2d):
                layers[place] = layer.folded().eval()
        for place, (first, second) in enumerate(pairwise(list(layers))):
            if isinstance(first, nn.Conv2d) and isinstance(second, nn.BatchNorm2d):
                layers[place], layers[place + 1] = fuse_conv_bn_eval(first, second), nn.Identity()
    return network.eval()
