"""The one path from a photograph to its vessels, which every interface calls."""

from retina_monai.core.prediction import VESSELS
from retina_monai.imaging.flags import check_result
from retina_monai.inference.pipeline import Pipeline
from retina_monai.inference.segmentation import Segmentation
from retina_monai.io.optics import field_remarks, header_scale
from retina_monai.transforms.planes import Item


class Segmenter(Pipeline):
    """Its `restore` puts the mask back on the file's own pixels."""

    def __call__(self, item: Item) -> Segmentation:
        found = self.predict(item)
        mask, field, picture = found["pred"][0], found["geometry"].fov, found["picture"]
        um_per_px = header_scale(picture, field) if item.get("um_per_px") is None else item["um_per_px"]
        return Segmentation(
            layers={VESSELS: mask},
            field=field,
            findings=check_result(found["quality"], mask, field, um_per_px) | field_remarks(picture, field),
            picture=picture,
            um_per_px=um_per_px,
            scores=found["scores"],
            levels=found["levels"],
        )
