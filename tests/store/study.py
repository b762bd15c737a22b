"""A study on disk, segmented by a stand-in for the network whose mask shows which photograph it was given."""

import csv
import io
import os
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from PIL import Image

from retina_monai.core.field import FieldOfView
from retina_monai.core.findings import Findings
from retina_monai.datasets import find_photographs
from retina_monai.inference import Segmentation
from retina_monai.io.photograph import read_photograph
from retina_monai.store.database import Database
from retina_monai.workflows.segment import CohortRunner
from tests.evaluation.folders import DRAWN
from tests.phantoms import load_mask, read_rows, save

SIDE = 48


@cache
def photograph(number):
    """All have one size."""
    file = io.BytesIO()
    Image.fromarray(np.full((SIDE, SIDE, 3), (number, 100, 50), np.uint8)).save(file, "BMP")
    return file.getvalue()


def mask_of(number, correction=0):
    """The first row counts the photograph's number, and the third that of the correction."""
    mask = np.zeros((SIDE, SIDE), bool)
    mask[0, : number + 1] = mask[2, :correction] = True
    return mask


class StandIn:
    device = torch.device("cpu")

    def __init__(self):
        self.calls = 0

    def __call__(self, item):
        self.calls += 1
        picture = read_photograph(item["image"])
        return Segmentation(
            layers={"vessels": mask_of(picture.pixels[0, 0, 0])},
            field=FieldOfView(np.array([[0, 0], [SIDE, 0], [SIDE, SIDE], [0, SIDE]]), SIDE, True),
            findings=Findings({"exposure": int(picture.pixels[0, 0, 0])}),
            picture=picture,
            um_per_px=item.get("um_per_px"),
            scores=np.zeros((SIDE, SIDE), np.uint8),
            levels=np.zeros(256),
        )


class Killed(BaseException):
    pass


@contextmanager
def killed_after(steps):
    """From that change to the disk on, none is made."""
    left = [steps]

    def mortal(function):
        def call(*arguments, **options):
            left[0] -= 1
            if left[0] < 0:
                raise Killed
            return function(*arguments, **options)

        return call

    with (
        mock.patch.object(os, "replace", mortal(os.replace)),
        mock.patch.object(os, "unlink", mortal(os.unlink)),
        mock.patch.object(Database, "save", mortal(Database.save)),
        mock.patch.object(Database, "scrub", mortal(Database.scrub)),
    ):
        yield


class Study:
    def __init__(self, root):
        self.root, self.out, self.model = Path(root), Path(root, "results"), StandIn()

    def put(self, **numbers):
        """`put(a__b=1)` makes a/b.bmp. Every file gets the same time."""
        for name, number in numbers.items():
            path = self.root / f"{name.replace('__', '/')}.bmp"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(photograph(number))
            os.utime(path, (1e9, 1e9))

    def write(self, name, *lines):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text("\n".join(lines), "utf-8")

    def segment(self, *inputs, **options):
        cases, maker = (
            find_photographs([self.root / name for name in inputs]),
            DRAWN | {"bundle": "stand-in", "learned_from": []},
        )
        self.model.calls = 0
        CohortRunner(segmenter=self.model, dataset=cases, output_dir=self.out, provenance=maker, **options).run()
        return self.rows()

    def rows(self):
        return read_rows(self.out / "results.csv")

    def shown(self):
        """For each row's input, the numbers of its mask: the photograph's and the correction's."""
        masks = {row["input"]: load_mask(self.out / row["mask"]) if row["mask"] else None for row in self.rows()}
        return {name: None if mask is None else (mask[0].sum() - 1, mask[2].sum()) for name, mask in masks.items()}

    def correct(self, mask, number, correction):
        save(self.out / mask, mask_of(number, correction))

    def type(self, column, cells, delimiter=";"):
        """As a spreadsheet would save it, sorted and with its own numbers. `cells` is by input."""
        rows = [row | {column: cells.get(row["input"], row.get(column, ""))} for row in self.rows()[::-1]]
        with (self.out / "results.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
            writer.writeheader()
            writer.writerows({name: cell.lstrip("0") for name, cell in row.items()} for row in rows)

    def files_with(self, text):
        paths = self.out.rglob("*")
        return [path for path in paths if text in path.name or (path.is_file() and text.encode() in path.read_bytes())]
