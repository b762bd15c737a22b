"""A picture for each row: its overlay, or else a small one made for the page, or else the mask alone."""

import base64
import os
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from retina_monai.core.field import FieldOfView
from retina_monai.core.prediction import LAYERS, VESSELS, Layers, Prediction
from retina_monai.core.threads import map_in_threads
from retina_monai.errors import InputError
from retina_monai.imaging.fov import find_fov
from retina_monai.io.labels import read_mask
from retina_monai.io.overlay import encode_overlay
from retina_monai.io.photograph import read_photograph
from retina_monai.report.cohort_table import Table
from retina_monai.store import Record, ResultFolder, find_folder
from retina_monai.store.matching import is_in_place
from retina_monai.store.names import OUTPUT_ENDING, OVERLAY

MOST_PREVIEWS = 200
PREVIEW_PX = 512
BROWSERS_SHOW = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp")


def choose_pictures(folder: Path, table: Table, order: list[int], *, has_photographs: bool) -> dict[str, Any]:
    """`pictures`: a file for each row, or ''. `previews`: what to show instead, for the first rows in `order`."""
    folder, masks = folder.resolve(), table["mask"]
    overlays = [_overlay(folder, mask) for mask in masks]
    sources = _Sources(folder, table["photograph"] if has_photographs else [""] * len(table))
    lacking = ((row, folder / masks[row], sources.of(row, masks[row])) for row in order if not overlays[row])
    worth_making = (job for job in lacking if masks[job[0]] and (job[2] or not _is_showable(job[1].name)))
    jobs = list(islice(worth_making, MOST_PREVIEWS))
    previews = map_in_threads(_preview, [job[1:] for job in jobs], "Drawing previews")
    return {
        "pictures": [overlay or mask * _is_showable(mask) for overlay, mask in zip(overlays, masks, strict=True)],
        "previews": {job[0]: preview for job, preview in zip(jobs, previews, strict=True) if preview},
    }


class _Sources:
    """The photograph behind a mask, if it is still where it was."""

    def __init__(self, folder: Path, paired: list[str]) -> None:
        self.folder, self.paired = folder, paired
        self._root_around, self._by_stem = cache(self._find_root), cache(_records_by_stem)

    def of(self, row: int, mask: str) -> Path | None:
        if self.paired[row]:
            return self.folder / self.paired[row]
        parent, name = os.path.split(mask)
        root, below = self._root_around(parent)
        record = self._by_stem(root).get(below + OUTPUT_ENDING.sub("", name)) if root else None
        return Path(record.location) if record and is_in_place(record) else None

    def _find_root(self, parent: str) -> tuple[Path | None, str]:
        """The result folder around a folder of masks, and how the stems of those masks begin."""
        path = Path(os.path.normpath(self.folder / parent))
        root = find_folder(path / "mask")
        return root, "".join(f"{part}/" for part in path.relative_to(root).parts) if root else ""


def _records_by_stem(root: Path) -> dict[str, Record]:
    with ResultFolder.read(root) as folder:
        return {record.stem: record for record in folder.listed()}


def _overlay(folder: Path, mask: str) -> str:
    name, is_ours = OUTPUT_ENDING.subn(OVERLAY, mask)
    return name if is_ours and os.path.isfile(os.path.join(folder, name)) else ""


def _is_showable(name: str) -> bool:
    return name.lower().endswith(BROWSERS_SHOW)


def _preview(files: tuple[Path, Path | None]) -> str:
    """A `data:` address, so that the folder gains no files for a later run to take for photographs."""
    mask_path, source = files
    try:
        pixels = read_photograph(source).pixels if source else None
        layers = {VESSELS: (mask := read_mask(mask_path, None if pixels is None else pixels.shape))}
        layers |= {layer: read_mask(path, mask.shape) for layer, path in _beside(mask_path).items()}
        data = draw_preview(pixels, layers)
    except InputError:
        return ""  # the page falls back on the mask's own file
    return "data:image/jpeg;base64," + base64.b64encode(data).decode()


def _beside(vessels: Path) -> dict[str, Path]:
    """The same eye's other masks."""
    start, mark, suffix = vessels.name.rpartition(f"_{VESSELS}")
    paths = {layer: vessels.with_name(f"{start}_{layer}{suffix}") for layer in LAYERS if mark and layer != VESSELS}
    return {layer: path for layer, path in paths.items() if path.is_file()}


def draw_preview(pixels: np.ndarray | None, layers: Layers, field: FieldOfView | None = None) -> bytes:
    """A small JPEG of the masks on their photograph or, without one, of the vessels alone."""
    coverage = {name: _shrunk(mask.view(np.uint8) * np.uint8(255)) for name, mask in layers.items()}
    if pixels is None:
        return cv2.imencode(".jpg", coverage[VESSELS])[1].tobytes()
    scale, field = len(coverage[VESSELS]) / len(pixels), field or find_fov(pixels)
    field = replace(field, outline=field.outline * scale, diameter=field.diameter * scale)
    small = {name: shares > 80 for name, shares in coverage.items()}  # the thin vessels too
    return encode_overlay(_shrunk(pixels), Prediction(layers=small, field=field))


def _shrunk(image: np.ndarray) -> np.ndarray:
    factor = min(1, PREVIEW_PX / max(image.shape[:2]))
    size = [max(1, round(side * factor)) for side in image.shape[1::-1]]
    while min(image.shape[:2]) >= 2 * min(size):  # averaging is slow except over blocks of 2x2
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)
