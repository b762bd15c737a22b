import onnxruntime
import pytest
import torch

from retina_monai.networks import TrainedNetwork, VesselLite
from retina_monai.networks.export import export, write_exports
from retina_monai.networks.weights import copy_weights, load_weights, serialise

LAYOUTS = [
    {},
    {"in_channels": 3, "out_channels": 2, "stem_stride": 4, "up_convolutions": (1, 3, 1)},
    {"channels": (6, 10), "down_convolutions": (3, 1), "up_convolutions": (2,)},
]


def settled(image, **layout):
    """With gains that are negative, zero, and large enough to reach every bound."""
    torch.manual_seed(0)
    network = VesselLite(eight_bit=True, **layout)
    with torch.no_grad():
        for norm in (module for module in network.modules() if isinstance(module, torch.nn.BatchNorm2d)):
            norm.momentum = 1
            norm.weight.uniform_(-3, 3)[0] = 0
            norm.bias.normal_()
        network(image)
    return network.eval()


@pytest.mark.parametrize("brightest", [1, 255])
@pytest.mark.parametrize("layout", LAYOUTS)
@torch.no_grad()
def test_bytes_give_what_pytorch_does(layout, brightest):
    image = brightest * torch.rand(2, layout.get("in_channels", 1), 64, 160, generator=torch.manual_seed(0))
    network = settled(image, **layout)
    session = onnxruntime.InferenceSession(export(network, "hash", eight_bit=True))
    found, expected = torch.from_numpy(session.run(None, {"image": image.numpy()})[0]), network(image)
    assert found.shape == expected.shape
    assert (found - expected).square().mean().sqrt() < 0.08 * expected.std()


def test_a_cpu_runs_the_bytes_whether_or_not_the_export_lies_beside_the_weights(tmp_path):
    image, weights = torch.randn(1, 1, 32, 32), tmp_path / "model.pt"
    network = settled(image)
    weights.write_bytes(serialise(copy_weights(network)))
    without = TrainedNetwork(network, weights, "cpu")(image)
    write_exports(network, weights, load_weights(network, weights))
    beside = onnxruntime.InferenceSession(tmp_path / "model.int8.onnx").run(None, {"image": image.numpy()})[0]
    assert torch.equal(without, torch.from_numpy(beside))
    assert (tmp_path / "model.int8.onnx").stat().st_size < 0.3 * (tmp_path / "model.onnx").stat().st_size
