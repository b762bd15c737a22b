"""Networks, and the forms in which they run."""

from retina_monai.networks.baselines import UNetPlusPlus
from retina_monai.networks.discriminators import CNNDiscriminator, ViTDiscriminator
from retina_monai.networks.first_channel import FirstChannel
from retina_monai.networks.mranet import MRANet
from retina_monai.networks.msr_net import MSRNet
from retina_monai.networks.runtime import TrainedNetwork
from retina_monai.networks.vessel_lite import VesselLite

__all__ = [
    "CNNDiscriminator",
    "FirstChannel",
    "MRANet",
    "MSRNet",
    "TrainedNetwork",
    "UNetPlusPlus",
    "VesselLite",
    "ViTDiscriminator",
]
