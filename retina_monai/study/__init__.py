"""From a row for each image to a row for each participant, and the comparison of their groups."""

from retina_monai.study.design import EYE_RULES, Design
from retina_monai.study.images import Images
from retina_monai.study.output import write_study
from retina_monai.study.study import Study, analyse

__all__ = ["EYE_RULES", "Design", "Images", "Study", "analyse", "write_study"]
