"""The `measure` command: a row of measurements for each mask, whoever made it."""

import os
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from retina_monai import __version__
from retina_monai.core.columns import Row
from retina_monai.core.findings import Findings
from retina_monai.core.numbers import positive_number
from retina_monai.core.threads import map_in_threads
from retina_monai.datasets.eye_masks import read_eye_masks
from retina_monai.datasets.masks import Photographs
from retina_monai.errors import InputError, unburied
from retina_monai.imaging.flags import NO_RIM
from retina_monai.imaging.fov import find_fov
from retina_monai.io.optics import doubt_scale, field_cells, field_remarks, header_scale
from retina_monai.io.photograph import read_photograph
from retina_monai.measure import check_scale, measure_eye
from retina_monai.store import MeasuredFolder, Record, ResultFolder, Store, Summary
from retina_monai.store.record import SEGMENTATION
from retina_monai.store.runs import SHORT_FACTS, difference, has_records, makers_in_use
from retina_monai.store.segments import pack
from retina_monai.store.table import failure, verdict
from retina_monai.workflows.corrections import Corrections
from retina_monai.workflows.deriving import Deriver, Wishes, explain
from retina_monai.workflows.masks import MaskFinder, OtherMask, OwnMask, by_eye
from retina_monai.workflows.refreshing import refresh

DISC_COLUMNS = ("disc_x_px", "disc_y_px", "disc_diameter_px")


def measure_masks(masks: list[Path], out: Path, *, images: Path | None, um_per_px: str | None) -> Summary:
    """Write `out/results.csv` for masks, folders of masks, and result folders of `segment`, which `out` may be.

    Args:
        images: The photographs, in which to find the field of view and the widths of masks from elsewhere.
        um_per_px: The scale of every mask to which a cohort table gave none.
    """
    wishes = Wishes(measure=True, um_per_px=None if um_per_px is None else positive_number("um_per_px", um_per_px))
    if wishes.um_per_px:
        check_scale(wishes.um_per_px)
    with ExitStack() as opened:
        store = opened.enter_context(Store.open(out)) if has_records(out) else None

        def read(root: Path) -> ResultFolder:
            return store if store and root.samefile(out) else opened.enter_context(ResultFolder.read(root))

        found = MaskFinder(read).find(masks)
        photographs = None
        if images:
            photographs = Photographs(images, [(mask.path, mask.id) for mask in found if isinstance(mask, OtherMask)])
            found = [mask for mask in found if isinstance(mask, OwnMask) or mask.path not in photographs.paths]
        found = by_eye(found)
        if store:
            return _measure_in_place(store, found, wishes)
        run = _describe(found, images, wishes.um_per_px)
        table = opened.enter_context(MeasuredFolder.open(out))
        return table.publish(*_Measurer(out.resolve(), photographs, wishes).rows(found), run)


def _measure_in_place(store: Store, found: list[OwnMask | OtherMask], wishes: Wishes) -> Summary:
    asked = {mask.record.id for mask in found if isinstance(mask, OwnMask) and mask.folder is store}
    if len(asked) < len(found):
        raise InputError(f"{store.root} holds the results of other masks than these; choose another folder")
    refresh(store, [record for record in store.listed() if record.id in asked], wishes)
    refresh(store, [record for record in store.listed() if record.id not in asked])
    return store.publish()


class _Measurer:
    """Leaves the masks' own folders as they are."""

    def __init__(self, out: Path, photographs: Photographs | None, wishes: Wishes) -> None:
        self.out, self.photographs, self.um_per_px = out, photographs, wishes.um_per_px
        self._deriver = cache(lambda folder: Deriver(folder.root, Corrections.of(folder), wishes))

    def rows(self, found: list[OwnMask | OtherMask]) -> tuple[list[Row], list[bytes | None]]:
        """The rows, and each one's packed segments."""
        done, packed = zip(*map_in_threads(self._measure, found, "Measuring"), strict=True)
        records = defaultdict[ResultFolder, list[Record]](list)
        for mask in done:
            if isinstance(mask, OwnMask):
                records[mask.folder].append(mask.record)
        own = {folder: iter(self._own_rows(folder, its_records)) for folder, its_records in records.items()}
        rows = [next(own[one.folder]) if isinstance(one, OwnMask) else one for one in done]
        segments = [
            new or (one.folder.segments(one.record) if isinstance(one, OwnMask) and "mask" in row else None)
            for one, row, new in zip(done, rows, packed, strict=True)
        ]
        return rows, segments

    def _measure(self, mask: OwnMask | OtherMask) -> tuple[OwnMask | Row, bytes | None]:
        if isinstance(mask, OwnMask):
            record, segments = self._own(mask)
            return replace(mask, record=record), segments
        row = {"input": mask.name, "mask": self._relative(mask.path)}
        try:
            cells, segments = self._other(mask)
            return row | cells, segments
        except Exception as error:  # whatever one mask does, the others get their turn
            return row | failure(explain(error)), None

    def _own(self, mask: OwnMask) -> tuple[Record, bytes | None]:
        if not (result := mask.record.result):
            return mask.record, None
        deriver = self._deriver(mask.folder)
        try:
            deriver.measure(draft := deriver.drafted(mask.record))
        except Exception as error:
            return replace(mask.record, result=replace(result, fault=explain(error))), None
        return draft.record, None if draft.segments is None else pack(draft.segments)

    def _own_rows(self, folder: ResultFolder, records: list[Record]) -> list[Row]:
        rows, root = folder.rows(records), folder.root.resolve()
        return [row | {"mask": self._relative(root / row["mask"])} if "mask" in row else row for row in rows]

    def _other(self, mask: OtherMask) -> tuple[Row, bytes]:
        field = pixels = None
        about = Findings()
        if self.photographs:
            path = self.photographs.of(mask.id)
            with unburied(path):
                picture = read_photograph(path)
            field, pixels = find_fov(picture.pixels, picture.aspect), picture.pixels
            values: Row = {"photograph": self._relative(path), "eye": picture.eye, "camera": picture.camera}
            scale = header_scale(picture, field)
            values |= field_cells(picture, field) | {"um_per_px": scale, "um_per_px_source": "dicom" if scale else ""}
            about = Findings(values, {} if field.is_scale_known else NO_RIM) | field_remarks(picture, field)
            about |= doubt_scale(field, is_given=bool(self.um_per_px))
        if self.um_per_px:
            about |= Findings({"um_per_px": self.um_per_px, "um_per_px_source": "option"})
        layers = read_eye_masks(mask.layers, None if pixels is None else pixels.shape)
        found = measure_eye(layers, field=field, pixels=pixels, um_per_px=about.values.get("um_per_px"))
        if found.zones:  # the first circle lies one diameter from the disc's centre
            about |= Findings(dict(zip(DISC_COLUMNS, found.zones[0], strict=True)))
        return verdict(about | found.findings), pack(found.segments)

    def _relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.out)).as_posix()


def _describe(found: list[OwnMask | OtherMask], images: Path | None, um_per_px: float | None) -> dict[str, Any]:
    """The content of `run.json`, with the model behind the masks that `segment` made."""
    first: dict[str, tuple[ResultFolder, dict[str, Any]]] = {}
    made_by = []
    for folder in dict.fromkeys(mask.folder for mask in found if isinstance(mask, OwnMask)):
        records = (mask.record for mask in found if isinstance(mask, OwnMask) and mask.folder is folder)
        for (step, name), count in makers_in_use(records).items():
            maker = {fact: folder.makers[name][fact] for fact in SHORT_FACTS}
            other, its_maker = first.setdefault(step, (folder, maker))
            if difference(maker["model"], its_maker["model"]):
                raise InputError(
                    f"{other.root} and {folder.root} were made with different models; measure each on its own"
                )
            made_by.append({"step": step, "images": count} | maker)
    return {
        "segmented_with": first[SEGMENTATION][1] if first else None,
        "made_by": made_by,
        "masks_from_elsewhere": sum(isinstance(mask, OtherMask) for mask in found),
        "versions": {"retina_monai": __version__},
        "options": {"images": images and str(images.absolute()), "um_per_px": um_per_px},
    }
