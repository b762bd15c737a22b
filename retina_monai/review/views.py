"""What a page is sent of a row. Places are in the file's own pixels."""

from typing import Any

import cv2
import numpy as np
import simplejpeg

from retina_monai.core.prediction import ARTERIES, DISC, VEINS, VESSELS
from retina_monai.review.opened import Opened
from retina_monai.workflows.steps import layers_of

QUALITY = 97
EVERY = 2  # of a course's points, which are closer than a pointer needs


def photograph(row: Opened) -> bytes | None:
    """The pixels that the model saw, whatever the file's format and orientation, and none of its header."""
    picture = row.draft.photograph if row.draft.record.result else None
    return simplejpeg.encode_jpeg(np.ascontiguousarray(picture.pixels), QUALITY) if picture else None


def drawing(row: Opened) -> dict[str, Any] | None:
    """Each mask as an SVG path through the middles of its outermost pixels."""
    if not row.has_masks:
        return None
    layers, result = layers_of(row.draft), row.draft.result
    if ARTERIES in layers and VEINS in layers:
        arteries, veins = layers[ARTERIES], layers[VEINS]
        layers |= {VESSELS: layers[VESSELS] & ~arteries & ~veins, "crossings": arteries & veins}
    return {
        "width": result.shape[1],
        "height": result.shape[0],
        "field": result.fov.diameter,
        "factors": result.fov.factors.tolist(),
        "hasAnatomy": DISC in layers,
        "paths": {name: _path(mask) for name, mask in layers.items()},
    }


def tracing(row: Opened) -> dict[str, Any]:
    """The zones, and the segments that can be clicked, each after its parent."""
    segments = [
        {
            "number": number,
            "kind": (course := row.courses[number]).kind,
            "vessel": course.vessel,
            "parent": course.parent,
            "width": round(course.width, 1),
            "entered": course.is_in_equivalent,
            "points": np.vstack([course.xy[:-1:EVERY], course.xy[-1:]]).round(1).tolist(),
        }
        for number in row.clickable()
    ]
    return {"segments": segments, "zones": row.measurements.zones if row.has_masks else []}


def _path(mask: np.ndarray) -> str:
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return "".join(f"M{' '.join(map(str, one.ravel().tolist()))}Z" for one in outlines)
