import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from monai.inferers import sliding_window_inference

from retina_monai.bundle.locate import SHIPPED
from retina_monai.bundle.workflow import open_workflow
from retina_monai.inferers import MirrorInferer, PatchInferer, WindowInferer


@pytest.mark.parametrize("bundle", ["vessel_lite", "msr_gan"])
@torch.inference_mode()
def test_tiles_leave_no_seams(bundle):
    parser = open_workflow(SHIPPED / bundle, "inference", {"device": "cpu"}).parser
    whole, network = parser.get_parsed_content("inferer"), parser.get_parsed_content("network")
    tiled = WindowInferer(stride=whole.stride, margin=whole.margin, max_window=2 * whole.margin + 96)
    image = torch.randn(1, 1, 70, 2 * whole.margin + 301, generator=torch.Generator().manual_seed(0))
    assert tiled(image, network).shape == image.shape
    assert torch.allclose(tiled(image, network), whole(image, network), atol=0.01)


@given(st.integers(1, 200), st.integers(1, 200))
def test_tiles_give_the_one_window_result_at_any_size(rows, columns):
    image, blur = torch.randn(1, 1, rows, columns), torch.nn.AvgPool2d(17, 1, 8)
    tiled, whole = (WindowInferer(stride=4, margin=8, max_window=side)(image, blur) for side in (48, 200))
    assert torch.allclose(tiled, whole, atol=1e-6)


def test_a_usual_photograph_takes_one_window():
    shapes = []
    WindowInferer(stride=16, margin=128)(torch.zeros(1, 1, 1030, 730), lambda x: shapes.append(x.shape) or x)
    assert shapes == [(1, 1, 1040, 736)]


def test_windows_outside_the_retina_are_skipped_and_the_rest_unchanged():
    image, counts = torch.zeros(1, 1, 200, 300), []
    image[..., :90, :100] = torch.rand(90, 100) + 1

    def network(windows):
        counts.append(len(windows))
        return windows - windows.mean((2, 3), keepdim=True)

    found, ours = PatchInferer(window=64)(image, network), sum(counts)
    expected = sliding_window_inference(image, 64, 1, network, 0.25, mode="gaussian")
    assert torch.allclose(found[image > 0], expected[image > 0], atol=1e-5)
    assert ours == 6 < sum(counts) - ours


@given(st.integers(1, 200), st.integers(1, 200))
def test_tiles_of_several_coarser_layers_give_the_one_window_result(rows, columns):
    image, network = torch.randn(1, 3, rows, columns), torch.nn.AvgPool2d(6, 2, 2)
    tiled, whole = (WindowInferer(stride=4, margin=8, max_window=side)(image, network) for side in (48, 200))
    assert whole.shape == (1, 3, (rows + 1) // 2, (columns + 1) // 2)
    assert torch.allclose(tiled, whole, atol=1e-6)


def test_mirrored_views_are_turned_back_before_their_mean():
    inferer = MirrorInferer(inferer=WindowInferer(stride=4, margin=4), views=[[], [3]])
    found = inferer(torch.tensor([[[[0.0, 2, 0]]]]), lambda window: window.roll(1, 3))
    assert found.flatten().tolist() == [1, 0, 1]
