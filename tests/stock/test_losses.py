import pytest
import torch
from monai import losses

from retina_monai.losses import VesselLoss, weighted
from tests.stock.bundles import every_bundle, part, training

STOCK = {
    "dice_ce": losses.DiceCELoss,
    "dice_focal": losses.DiceFocalLoss,
    "dice": losses.DiceLoss,
    "masked_dice": losses.MaskedDiceLoss,
    "tversky": losses.TverskyLoss,
    "focal": losses.FocalLoss,
    "generalised_dice": losses.GeneralizedDiceLoss,
    "softmax": lambda: losses.DiceCELoss(softmax=True, to_onehot_y=True, include_background=False),
    "softmax_focal": lambda: losses.DiceFocalLoss(softmax=True, to_onehot_y=True),
    "cross_entropy": torch.nn.CrossEntropyLoss,
    "binary": torch.nn.BCEWithLogitsLoss,
}


@pytest.fixture
def planes():
    random = torch.Generator().manual_seed(0)
    label = (torch.rand(2, 1, 16, 16, generator=random) < 0.2).float()
    return torch.randn(label.shape, generator=random).requires_grad_(), label


@pytest.mark.parametrize("kind", STOCK)
def test_a_stock_loss_pulls_each_pixel_towards_its_label_and_is_blind_where_the_weight_is_zero(kind, planes):
    logits, label = planes
    weight = torch.ones_like(label).index_fill(3, torch.arange(5), 0)
    loss = weighted(STOCK[kind]())(logits, label, weight)
    loss.backward()
    assert torch.equal(logits.grad.sign(), (1 - 2 * label) * weight)
    assert loss == weighted(STOCK[kind]())(logits + 9 * (1 - weight), torch.where(weight > 0, label, 1 - label), weight)


def test_with_even_weights_it_is_monais_own_figure(planes):
    logits, label = planes
    weight, both = torch.ones_like(label), torch.cat([torch.zeros_like(logits), logits], 1)
    expected = losses.DiceCELoss(sigmoid=True)(logits, label)
    torch.testing.assert_close(weighted(losses.DiceCELoss())(logits, label, weight), expected)
    torch.testing.assert_close(weighted(STOCK["softmax"]())(logits, label, weight), STOCK["softmax"]()(both, label))


def test_only_a_loss_that_asks_for_weights_gets_them(planes):
    logits, label = planes
    for loss in (VesselLoss(), lambda logits, label, w: w):
        assert weighted(loss) is loss
    assert weighted(lambda logits, label, smooth=7.0: torch.tensor(smooth))(logits, label, label) == 7


@every_bundle
def test_a_bundle_trains_with_a_loss_given_by_its_name(name, tmp_path):
    kind = losses.DiceFocalLoss if name in ("anatomy", "mranet") else losses.DiceCELoss
    workflow = training(name, tmp_path, from_scratch=True, loss=f"monai.losses.{kind.__name__}")
    values = []
    part(workflow, "loss").register_forward_hook(lambda loss, given, value: values.append(value.item()))
    assert "Trained for 2 steps" in workflow.run()[0]
    assert isinstance(part(workflow, "loss"), kind)
    assert len(values) >= 2 and min(values) > 0
