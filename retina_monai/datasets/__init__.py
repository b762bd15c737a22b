"""Public sets, users' folders and tables, as lists of cases. No torch."""

from retina_monai.datasets.labelled import find_cases, scoring_cases, training_cases
from retina_monai.datasets.labels import ANATOMY, VESSELS
from retina_monai.datasets.photographs import find_photographs
from retina_monai.datasets.split import split_by_subject
from retina_monai.datasets.subjects import subjects_of

__all__ = [
    "ANATOMY",
    "VESSELS",
    "find_cases",
    "find_photographs",
    "scoring_cases",
    "split_by_subject",
    "subjects_of",
    "training_cases",
]
