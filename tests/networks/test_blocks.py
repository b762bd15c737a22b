import pytest
import torch
from scipy import ndimage

from retina_monai.networks.blocks import DOConv2d, DropBlock


@torch.no_grad()
def test_do_conv_equals_a_depthwise_then_a_plain_convolution_and_folds():
    layer, image = DOConv2d(3, 5), torch.randn(2, 3, 8, 8)
    layer.depthwise.normal_()
    taps = torch.nn.functional.unfold(image, 3, padding=1).view(2, 3, 9, 64)
    mixed = torch.einsum("ims,bimp->bisp", layer.depthwise + torch.eye(9), taps)
    expected = torch.einsum("ois,bisp->bop", layer.weight.flatten(2), mixed).view(2, 5, 8, 8)
    assert torch.allclose(layer(image), expected, atol=1e-4)
    assert torch.allclose(layer.folded()(image), expected, atol=1e-4)
    assert type(layer.folded()) is torch.nn.Conv2d


@pytest.mark.parametrize(("rate", "side"), [(0.1, 64), (0.4, 64), (0.2, 8)])
def test_dropblock_drops_its_share_in_blocks(rate, side):
    torch.manual_seed(0)
    result = DropBlock(rate, 5)(torch.ones(4096 // side, 16, side, side))
    assert (result == 0).float().mean().item() == pytest.approx(rate, rel=0.05)
    assert result.mean().item() == pytest.approx(1, rel=0.02)
    dropped = (result[0] == 0).numpy()
    squares = ndimage.binary_opening(dropped, torch.ones(1, 5, 5).numpy())
    assert (squares == dropped)[:, 4:-4, 4:-4].all()


def test_dropblock_rests_in_inference():
    image = torch.randn(1, 2, 16, 16)
    assert torch.equal(DropBlock(0.5).eval()(image), image)
