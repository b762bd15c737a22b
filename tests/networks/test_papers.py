import pytest
import torch

from retina_monai.networks import CNNDiscriminator, MRANet, ViTDiscriminator
from retina_monai.networks.blocks import DOConv2d
from retina_monai.networks.folding import fold
from retina_monai.networks.mranet import AttentionBlock, MLFBlock, MSRBlock


def count(network):
    return sum(parameter.numel() for parameter in network.parameters())


def kinds(network):
    return {type(module) for module in network.modules()}


def test_mranet_is_the_papers_size():
    assert count(MRANet()) == pytest.approx(1_943_615, rel=0.1)
    assert [count(level) for level in MRANet().encoder[:3]] == pytest.approx([8646, 44053, 165829], rel=0.05)


@pytest.mark.parametrize(("switch", "part"), [("msr", MSRBlock), ("mlf", MLFBlock), ("attention", AttentionBlock)])
def test_each_switch_removes_its_part_alone(switch, part):
    parts = {MSRBlock, MLFBlock, AttentionBlock}
    assert kinds(MRANet(**{switch: False})) & parts == parts - {part}


def test_folding_leaves_only_the_norms_that_follow_a_relu():
    folded = fold(MRANet())
    assert DOConv2d not in kinds(folded)
    assert sum(isinstance(module, torch.nn.BatchNorm2d) for module in folded.modules()) == 4


def test_attention_equals_the_papers_equations():
    block, x = AttentionBlock(), torch.randn(2, 6, 9, 9)
    along = block.channel.convolution
    channel = (along(x.amax((2, 3))[:, None]) + along(x.mean((2, 3))[:, None])).sigmoid().view(2, 6, 1, 1)
    spatial = block.spatial.convolution(torch.stack([x.max(1).values, x.mean(1)], 1)).sigmoid()
    assert torch.allclose(block(x), x * channel + x * spatial, atol=1e-6)


def test_recomputing_changes_neither_gradients_nor_statistics():
    results = []
    for recompute in (False, True):
        torch.manual_seed(0)
        network = MRANet(recompute=recompute, drop_rate=0.1)
        network(torch.randn(2, 1, 32, 32)).square().mean().backward()
        statistics = [buffer for buffer in network.buffers() if buffer.is_floating_point()]
        results.append([parameter.grad for parameter in network.parameters()] + statistics)
    torch.testing.assert_close(*results)


def test_the_papers_vit_has_76_million_parameters():
    with torch.device("meta"):
        assert count(ViTDiscriminator(image_size=256)) == pytest.approx(76e6, rel=0.02)


@pytest.mark.parametrize("patch_size", [None, 16, 32, 64, 128])
def test_discriminators_give_a_logit_a_mask_and_use_every_parameter(patch_size):
    small = {"patch_size": patch_size, "width": 32, "depth": 2, "heads": 4}
    network = ViTDiscriminator(image_size=128, **small) if patch_size else CNNDiscriminator(image_size=128)
    logits = network(torch.rand(3, 1, 128, 128))
    logits.square().sum().backward()
    assert logits.shape == (3, 1)
    assert all(parameter.grad.any() for parameter in network.parameters())
