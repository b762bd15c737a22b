"""Networks, and the forms in which they run."""

from retina_monai.networks.runtime import TrainedNetwork
from retina_monai.networks.vessel_lite import VesselLite

__all__ = ["TrainedNetwork", "VesselLite"]
