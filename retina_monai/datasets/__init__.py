"""Public sets, users' folders and tables, as lists of cases. No torch.

A case is a dictionary, as MONAI's datasets and transforms want it:

- `image`: the photograph's path; `input`: its name as the user knows it; `id`
- `label`, `label2` (a second observer's) and `region` (where the label counts): paths, where there are any
- `subject`, where it is known, and `split` (`train`, `validation` or `test`), where the source has one
- `um_per_px`, `fov_diameter_px`: the scale, where it is given; `columns`: a cohort table's own cells
"""

from retina_monai.datasets.labelled import Case, find_cases, scoring_cases, training_cases
from retina_monai.datasets.photographs import find_photographs
from retina_monai.datasets.split import split_by_subject, subject_of

__all__ = [
    "Case",
    "find_cases",
    "find_photographs",
    "scoring_cases",
    "split_by_subject",
    "subject_of",
    "training_cases",
]
