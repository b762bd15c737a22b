"""Networks that the papers compare theirs with."""

import torch
from monai.networks.nets import BasicUNetPlusPlus


class UNetPlusPlus(BasicUNetPlusPlus):
    """MONAI's UNet++, giving its logits as a tensor and not as a list of one."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return super().forward(x)[0]
