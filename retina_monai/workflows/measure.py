"""The `measure` command: a row of measurements for each mask, whoever made it."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from retina_monai import __version__
from retina_monai.core.threads import map_in_threads
from retina_monai.datasets.masks import Photographs
from retina_monai.errors import InputError, positive_number, unburied
from retina_monai.imaging.fov import find_fov
from retina_monai.io.files import write_json
from retina_monai.io.labels import read_mask
from retina_monai.io.photograph import read_photograph
from retina_monai.measure import COLUMNS, check_scale
from retina_monai.results.folder import FORMAT, RUN_FILE, TABLE_FILE, read_run
from retina_monai.results.found import MaskFinder, OtherMask, OwnMask
from retina_monai.results.measured import measured_cells, unmeasured
from retina_monai.results.recorded import Entry
from retina_monai.results.records import append_records
from retina_monai.results.table import Row, Summary, failure, verdict, write_results

COMMAND = "measure"


def measure_masks(masks: list[Path], out: Path, *, images: Path | None, um_per_px: str | None) -> Summary:
    """Write `out/results.csv` for masks, folders of masks, and result folders of `segment`, which `out` may be.

    Args:
        images: The photographs, in which to find the field of view of masks that `segment` has no record of.
        um_per_px: The scale of every mask to which a cohort table gave none.
    """
    scale = None if um_per_px is None else positive_number("um_per_px", um_per_px)
    if scale:
        check_scale(scale)
    finder = MaskFinder()
    found = finder.find(masks)
    photographs = None
    if images:
        photographs = Photographs(images, [(mask.path, mask.id) for mask in found if isinstance(mask, OtherMask)])
        found = [mask for mask in found if mask.path not in photographs.paths]
    run = _describe(found, images, scale)
    is_in_place = _check_output(out, found)
    if not is_in_place:
        write_json(out / RUN_FILE, run)
    rows = list(map_in_threads(_Measurer(out.resolve(), photographs, scale), found, "Measuring"))
    if is_in_place:
        measured = [(mask.entry, row) for mask, row in zip(found, rows, strict=True) if isinstance(mask, OwnMask)]
        _update(out, measured)
        rows = [entry.row for entry in finder.entries(out.resolve())]
    return write_results(out, rows)


@dataclass(frozen=True)
class _Measurer:
    out: Path
    photographs: Photographs | None
    um_per_px: float | None

    def __call__(self, mask: OwnMask | OtherMask) -> Row:
        if mask.path is None:
            return mask.entry.as_segmented()
        row = unmeasured(mask.entry.as_segmented()) if isinstance(mask, OwnMask) else {"input": mask.name} | verdict({})
        row["mask"] = self._relative(mask.path)
        try:
            return row | (self._other(mask, row) if isinstance(mask, OtherMask) else self._own(mask, row))
        except Exception as error:  # whatever one mask does, the others get their turn
            return row | failure(error)

    def _own(self, mask: OwnMask, row: Row) -> Row:
        record = mask.entry.record
        assert record and mask.path
        with unburied(mask.path.name):  # the row is named after the photograph
            vessels = read_mask(mask.path, tuple(record.shape))
        row = self._with_scale(row)
        return row | measured_cells(row, vessels, record.fov)

    def _other(self, mask: OtherMask, row: Row) -> Row:
        field = shape = None
        if self.photographs:
            path = self.photographs.of(mask.id)
            with unburied(path):
                picture = read_photograph(path)
            field, shape = find_fov(picture.pixels), picture.pixels.shape
            row = row | {"photograph": self._relative(path), "eye": picture.eye, "camera": picture.camera}
            row |= {"fov_diameter_px": field.diameter, "um_per_px": picture.um_per_px}
            row["um_per_px_source"] = "dicom" if picture.um_per_px else ""
        row = self._with_scale(row)
        return row | measured_cells(row, read_mask(mask.path, shape), field)

    def _with_scale(self, row: Row) -> Row:
        """As in `segment`, the option comes after a cohort table's cell and before a file's header."""
        if self.um_per_px is None or row.get("um_per_px_source") == "table":
            return row
        return row | {"um_per_px": self.um_per_px, "um_per_px_source": "option"}

    def _relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.out)).as_posix()


def _describe(found: list[OwnMask | OtherMask], images: Path | None, um_per_px: float | None) -> dict[str, Any]:
    """The content of `run.json`, with the model behind the masks that `segment` made."""
    runs = {folder: read_run(folder) or {} for folder in {mask.run for mask in found if isinstance(mask, OwnMask)}}
    first = min(runs, default=None)
    if differing := [folder for folder, run in runs.items() if first and run["model"] != runs[first]["model"]]:
        raise InputError(f"{first} and {differing[0]} were made with different models; measure each on its own")
    facts = ("bundle", "model", "engine", "device", "precision", "versions")
    return {
        "retina_monai_format": FORMAT,
        "command": COMMAND,
        "model": {},  # so that `segment` does not take the folder for its own
        "segmented_with": first and {name: runs[first].get(name) for name in facts},
        "masks_from_elsewhere": sum(isinstance(mask, OtherMask) for mask in found),
        "versions": {"retina_monai": __version__},
        "options": {"images": images and str(images.absolute()), "um_per_px": um_per_px},
    }


def _check_output(out: Path, found: list[OwnMask | OtherMask]) -> bool:
    """Whether `out` is the result folder that the masks are from. No other table but `measure`'s is replaced."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, not a folder")
    if (earlier := read_run(out)) is None:
        if taken := [name for name in (RUN_FILE, TABLE_FILE) if (out / name).exists()]:
            raise InputError(f"{out / taken[0]} is not from `measure` and would be replaced; choose another folder")
    elif earlier.get("command") != COMMAND:
        if {mask.run if isinstance(mask, OwnMask) else None for mask in found} != {out.resolve()}:
            raise InputError(f"{out} holds the results of other masks than these; choose another folder")
        return True
    return False


def _update(folder: Path, measured: list[tuple[Entry, Row]]) -> None:
    """Put the rows in the journal too. Else the next `segment` would drop them, or redo a corrected mask."""
    records = []
    for entry, row in measured:
        entry.row = row
        if entry.record and row["status"] != "failed":
            names = ("status", "message", "flags", "um_per_px", "um_per_px_source", *COLUMNS)
            cells = entry.record.row | {name: row[name] for name in names}
            records += [replace(entry.record, row=cells)] if cells != entry.record.row else []
    append_records(folder, records)
