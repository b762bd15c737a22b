"""What every segmentation network must do."""

import onnxruntime
import pytest
import torch

from retina_monai.networks import MRANet, MSRNet, VesselLite
from retina_monai.networks.export import export
from retina_monai.networks.folding import fold
from retina_monai.networks.weights import copy_weights, load_weights, serialise

NETWORKS = {
    "vessel_lite": VesselLite,
    "eight_bit": lambda: VesselLite(eight_bit=True),
    "msr_net": MSRNet,
    "msr_net_plain": lambda: MSRNet(inception=False),
    "mranet": MRANet,
    "mrnet": lambda: MRANet(msr=False),
    "unet": lambda: MRANet(msr=False, mlf=False, attention=False),
}


@pytest.fixture(params=NETWORKS.values(), ids=NETWORKS)
def network(request):
    """With weights and statistics away from their first values, which could hide a fault."""
    torch.manual_seed(0)
    network = request.param()
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.02 * torch.randn_like(parameter)
        network(torch.randn(2, 1, 32, 32))
    return network.eval()


@pytest.mark.parametrize("bfloat16", [False, True])
def test_every_parameter_gets_a_finite_gradient(network, bfloat16):
    network.train().to(memory_format=torch.channels_last)
    with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
        logits = network(torch.randn(2, 1, 64, 64))
    logits.float().square().mean().backward()
    assert [name for name, p in network.named_parameters() if not (p.grad.isfinite().all() and p.grad.any())] == []


@torch.no_grad()
def test_folded_exported_and_scripted_forms_agree_at_another_size(network):
    image = torch.randn(2, 1, 32, 96)
    expected = network(image)
    session = onnxruntime.InferenceSession(export(network, "hash"))
    assert expected.shape == image.shape
    assert torch.allclose(fold(network)(image), expected, atol=1e-3)
    assert torch.allclose(torch.from_numpy(session.run(None, {"image": image.numpy()})[0]), expected, atol=1e-3)
    assert torch.allclose(torch.jit.script(network)(image), expected, atol=1e-4)


def test_weights_are_saved_whole_and_small(network, tmp_path):
    saved = copy_weights(network)
    (tmp_path / "model.pt").write_bytes(serialise(saved))
    network.train()(torch.randn(2, 1, 32, 32))
    load_weights(network, tmp_path / "model.pt")
    assert all(torch.equal(value, saved[name]) for name, value in network.state_dict().items())
    assert (tmp_path / "model.pt").stat().st_size < 10e6
