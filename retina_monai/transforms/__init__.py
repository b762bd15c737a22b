"""MONAI transforms for fundus photographs. `Foo` takes a channel-first array, and `Food` a dictionary."""

from retina_monai.transforms.anatomy import CropWithVesselsd, ReadMapsd, VesselContrastd
from retina_monai.transforms.anatomy_augment import (
    RandColourCamerad,
    RandColourLesionsd,
    RandDiscd,
    RandFieldd,
    RandMaskd,
    RandPruningd,
    RandVesselToned,
    RandViewd,
)
from retina_monai.transforms.anatomy_labels import FindVesselsd, LoadAnatomyLabelsd
from retina_monai.transforms.augment import (
    RandCamerad,
    RandDefocusd,
    RandLesionsd,
    RandLookalikesd,
    RandPatchd,
    RandRimd,
    RandThinVesselsd,
)
from retina_monai.transforms.hosts import Postprocessing, Preprocessing
from retina_monai.transforms.intensity import (
    CLAHE,
    CLAHEd,
    EqualiseHistogram,
    EqualiseHistogramd,
    Gamma,
    Gammad,
    GlobalZScore,
    GlobalZScored,
    LocalZScore,
    LocalZScored,
    MixChannels,
    MixChannelsd,
)
from retina_monai.transforms.load import LoadPhotograph, LoadPhotographd, LoadVesselLabeld
from retina_monai.transforms.quality import AssessQualityd
from retina_monai.transforms.spatial import CropFieldOfView, CropFieldOfViewd, FindFieldOfViewd, RestoreMaskd

__all__ = [
    "CLAHE",
    "AssessQualityd",
    "CLAHEd",
    "CropFieldOfView",
    "CropFieldOfViewd",
    "CropWithVesselsd",
    "EqualiseHistogram",
    "EqualiseHistogramd",
    "FindFieldOfViewd",
    "FindVesselsd",
    "Gamma",
    "Gammad",
    "GlobalZScore",
    "GlobalZScored",
    "LoadAnatomyLabelsd",
    "LoadPhotograph",
    "LoadPhotographd",
    "LoadVesselLabeld",
    "LocalZScore",
    "LocalZScored",
    "MixChannels",
    "MixChannelsd",
    "Postprocessing",
    "Preprocessing",
    "RandCamerad",
    "RandColourCamerad",
    "RandColourLesionsd",
    "RandDefocusd",
    "RandDiscd",
    "RandFieldd",
    "RandLesionsd",
    "RandLookalikesd",
    "RandMaskd",
    "RandPatchd",
    "RandPruningd",
    "RandRimd",
    "RandThinVesselsd",
    "RandVesselToned",
    "RandViewd",
    "ReadMapsd",
    "RestoreMaskd",
    "VesselContrastd",
]
