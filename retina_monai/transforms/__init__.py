"""MONAI transforms for fundus photographs. `Foo` takes a channel-first array, and `Food` a dictionary."""

from retina_monai.transforms.augment import RandCamerad, RandLesionsd, RandPatchd, RandRimd, RandThinVesselsd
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
    "EqualiseHistogram",
    "EqualiseHistogramd",
    "FindFieldOfViewd",
    "Gamma",
    "Gammad",
    "GlobalZScore",
    "GlobalZScored",
    "LoadPhotograph",
    "LoadPhotographd",
    "LoadVesselLabeld",
    "LocalZScore",
    "LocalZScored",
    "MixChannels",
    "MixChannelsd",
    "RandCamerad",
    "RandLesionsd",
    "RandPatchd",
    "RandRimd",
    "RandThinVesselsd",
    "RestoreMaskd",
]
