from math import log

import pytest
import torch
from monai.losses import DiceLoss, FocalLoss

from retina_monai.losses import AdversarialLoss, VesselLoss

LOGITS = torch.tensor([0.8, 0.4, 0.1]).logit().view(1, 1, 1, 3)
LABEL = torch.tensor([1.0, 1, 0]).view(1, 1, 1, 3)
BCE = -(3 * log(0.8) + 3 * log(0.4) + log(0.9)) / 3
DICE = 1 - (2 * 1.2 + 1) / (1.3 + 2 + 1)
FOCAL = -(0.2**2 * log(0.8) + 0.6**2 * log(0.4) + 0.1**2 * log(0.9)) / 3


@pytest.mark.parametrize(("bce", "dice", "focal"), [(1, 0, 0), (0, 1, 0), (0, 0, 1), (0.5, 2, 3)])
def test_each_term_equals_its_formula(bce, dice, focal):
    loss = VesselLoss(bce=bce, dice=dice, focal=focal, beta=3)(LOGITS, LABEL)
    assert loss.item() == pytest.approx(bce * BCE + dice * DICE + focal * FOCAL)


def test_dice_and_focal_equal_monais():
    logits, label = 3 * torch.randn(2, 1, 9, 9), (torch.rand(2, 1, 9, 9) > 0.8).float()
    theirs = DiceLoss(sigmoid=True, batch=True, smooth_nr=1, smooth_dr=1)(logits, label) + FocalLoss()(logits, label)
    assert VesselLoss(bce=0, focal=1)(logits, label).item() == pytest.approx(theirs.item(), rel=1e-5)


def test_a_pixel_of_no_weight_gets_no_gradient():
    logits = LOGITS.clone().requires_grad_()
    VesselLoss(focal=1)(logits, LABEL, torch.tensor([1.0, 0, 1]).view_as(LABEL)).backward()
    assert (logits.grad.flatten() != 0).tolist() == [True, False, True]


def test_adversarial_losses_equal_the_papers_equations():
    real, generated = torch.tensor([0.9]), torch.tensor([0.3])
    bce, squares = AdversarialLoss(kind="bce"), AdversarialLoss(kind="least_squares")
    assert bce.discriminator(real.logit(), generated.logit()).item() == pytest.approx(-log(0.9) - log(0.7))
    assert bce.generator(generated.logit()).item() == pytest.approx(-log(0.3))
    assert squares.discriminator(real, generated).item() == pytest.approx(0.1**2 / 2 + 0.3**2 / 2)
    assert squares.generator(generated).item() == pytest.approx(0.7**2 / 2)
