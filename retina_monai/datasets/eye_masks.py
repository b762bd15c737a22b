"""An eye's masks as `measure_eye` takes them, from a file for each or from one label of arteries and veins."""

from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from retina_monai.core.prediction import ARTERIES, DISC, VEINS, VESSELS, Layers
from retina_monai.datasets.labels import whole_disc
from retina_monai.errors import unburied
from retina_monai.io.artery_vein import ArteryVein, is_artery_vein, read_artery_vein
from retina_monai.io.labels import read_mask

LONGEST_CROSSING = 0.08  # of the frame's longer side


def read_eye_masks(files: Mapping[str, Path], shape: tuple[int, ...] | None) -> Layers:
    """`files` are by layer, and that of the vessels may tell arteries from veins. All must be of one size."""
    layers: Layers = {}
    for name, path in sorted(files.items(), key=lambda item: item[0] != VESSELS):
        with unburied(path):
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
