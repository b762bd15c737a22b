"""The signs of quality that a grader would look for, as numbers: for each cell of the field, and for the whole.

None depends on which way is up. Whoever changes them must fit `gradability` again.
"""

from typing import NamedTuple

import cv2
import numpy as np

from retina_monai.imaging.cells import Cells
from retina_monai.imaging.quality import usable_area
from retina_monai.imaging.view import CELL_PX, DIAMETER_PX, View

BLOCK_PX, PATCH_PX, PATCHES = 8, 32, 24
FULL_SIZE_PX = 1024  # of a field; more pixels than these add nothing


class Signs(NamedTuple):
    cells: np.ndarray  # a row for each cell in the field
    whole: np.ndarray


def read_signs(rgb: np.ndarray, view: View, cells: Cells) -> Signs:
    """The field must hold a cell."""
    places = np.argwhere(cells.is_in)[:, ::-1]
    from_middle = np.hypot(*(places - places.mean(axis=0)).T) * 2 * CELL_PX / DIAMETER_PX
    table = np.column_stack([np.dstack(_maps(cells))[cells.is_in], from_middle.astype(np.float32)])
    dark_lines = np.prod([octave.lines for octave in cells.octaves[:3]], axis=0) * (cells.skews[0] < 0)
    large_vessels = table[np.argsort(-dark_lines[cells.is_in], kind="stable")[: 1 + len(table) // 8]]

    fov, colours = view.geometry.fov, cells.colour[cells.is_in]
    resolution = min(fov.diameter / float(fov.factors.max()), FULL_SIZE_PX)  # along an oval's short axis
    red, green, blue = np.log(colours.mean(axis=0) + 4)
    whole = [
        *_blocks(rgb, view.geometry.points_to_file((places + 0.5) * CELL_PX), min(1, FULL_SIZE_PX / fov.diameter)),
        min(1, np.abs(colours - colours[:, 1:2]).mean() / 2),  # 0 for a grey picture
        np.clip(blue - red, 0, 0.5),  # colours count only beyond those of ordinary cameras
        red - green >= 3,  # next to no green
        np.log(resolution),
        view.share_seen,
        usable_area(view, cells),
    ]
    return Signs(table, np.concatenate([whole, table.mean(axis=0), large_vessels.mean(axis=0)], dtype=np.float32))


def _maps(cells: Cells) -> list[np.ndarray]:
    octaves, brightness = cells.octaves, np.log(cells.brightness + 4)
    finest, fine, middle, coarse = (np.log(octave.lines) for octave in octaves)
    direction, energy = cv2.blur(octaves[2].direction, (3, 3)), cv2.blur(octaves[2].energy, (3, 3))
    return [
        middle,
        finest - fine,
        fine - middle,
        middle - coarse,
        *(octave.lines / octave.energy for octave in octaves),
        *cells.skews,
        np.log(octaves[0].energy / octaves[1].energy),  # noise
        cv2.magnitude(*cv2.split(direction)) / energy,  # lines parallel to their neighbours, as eyelashes are
        cv2.dilate(fine, np.ones((5, 5), np.uint8)),  # the clearest line nearby
        cells.greyness,
        brightness,
        brightness - brightness[cells.is_in].mean(),
        cells.colour[..., 1] / 255,
        cells.share,
    ]


def _blocks(rgb: np.ndarray, centres: np.ndarray, weight: float) -> list[float]:
    """What compression leaves in the file's own pixels: steps every eighth pixel, and flat ground between them.

    Args:
        weight: less than 1 where the pixels are so small for the field that their faults matter less.
    """
    if min(rgb.shape[:2]) <= PATCH_PX:
        return [0] * 4
    corners = centres[np.linspace(0, len(centres) - 1, PATCHES).astype(int)] - PATCH_PX / 2
    corners = corners.clip(0, np.subtract(rgb.shape[1::-1], PATCH_PX + 1)).astype(int) // BLOCK_PX * BLOCK_PX
    patches = np.stack([rgb[y : y + PATCH_PX + 1, x : x + PATCH_PX + 1] for x, y in corners.tolist()])
    grey = (
        cv2.cvtColor(patches.reshape(-1, PATCH_PX + 1, 3), cv2.COLOR_RGB2GRAY)
        .reshape(patches.shape[:3])
        .astype(np.float32)
    )
    steps = np.abs([np.diff(way[..., :-1], axis=1) for way in (grey, grey.swapaxes(1, 2))])
    by_phase = np.sort(steps.mean(axis=1).reshape(2, -1, BLOCK_PX, PATCH_PX).mean(axis=(1, 3)))
    usual, most, brightness = by_phase[:, :-1].mean(), by_phase[:, -1].mean(), grey.mean() + 4
    return [
        np.log((most + 0.05) / (usual + 0.05)) * weight,
        np.log(max(most - usual, 0) / brightness * weight + 1e-3),
        np.log(usual / brightness + 1e-3),
        np.count_nonzero(steps == 0) / steps.size * weight,
    ]
