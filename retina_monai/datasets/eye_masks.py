"""An eye's masks as `measure_eye` takes them, from a file for each or from one label of arteries and veins."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from retina_monai.core.prediction import ARTERIES, DISC, VEINS, VESSELS, Layers
from retina_monai.datasets.labels import whole_disc
from retina_monai.errors import InputError, listing, unburied
from retina_monai.io.artery_vein import ArteryVein, is_artery_vein, read_artery_vein
from retina_monai.io.labels import read_mask

LONGEST_CROSSING = 0.08  # of the frame's longer side


def read_eye_masks(files: Sequence[tuple[str, Path]], shape: tuple[int, ...] | None) -> Layers:
    """Each file comes with its layer. The vessels come first, and may be colour-coded. All must be of one size."""
    layers: Layers = {}
    for name, path in files:
        if len(rivals := [other for its, other in files if its == name]) > 1:
            raise InputError(f"more than one file could be this eye's {name}: {listing(rivals)}")
        with unburied(path if len(files) > 1 else None):
            if name == VESSELS and is_artery_vein(path):
                layers |= layers_of(read_artery_vein(path, shape))
            else:
                layers[name] = read_mask(path, shape)
        shape = layers[name].shape
    return layers


def layers_of(label: ArteryVein) -> Layers:
    """One colour stands for crossings, which are in both kinds, and for vessels of unknown kind, in neither."""
    layers = {VESSELS: label.vessels}
    if label.arteries.any() or label.veins.any():
        _, pieces, boxes, _ = cv2.connectedComponentsWithStats(label.unknown.view(np.uint8))
        is_short = boxes[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) < LONGEST_CROSSING * max(pieces.shape)
        for name, mask in ((ARTERIES, label.arteries), (VEINS, label.veins)):
            touched = pieces[label.unknown & cv2.dilate(mask.view(np.uint8), None).view(bool)]
            layers[name] = mask | (is_short & np.isin(np.arange(len(boxes)), touched))[pieces]
    return layers if label.disc is None else layers | {DISC: whole_disc(label.disc)}
