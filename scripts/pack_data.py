"""Shrink the public sets to about 20 MB, for a machine to which little can be sent.

    pack_data.py pack DATA PACKED          # the same tree, at the working scale
    pack_data.py pack_anatomy DATA PACKED  # the same for the anatomy bundle, into another folder
    pack_data.py credit PACKED BUNDLE      # after training on it: name the original photographs in the record

Packed photographs are JPEG-compressed again, so report figures on the originals.
"""

import csv
import json
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import fire
import numpy as np

from retina_monai.bundle.record import TrainingRecord
from retina_monai.core.case import Case
from retina_monai.datasets import find_cases, training_cases
from retina_monai.imaging.fov import find_fov
from retina_monai.imaging.signature import signature
from retina_monai.io.artery_vein import read_artery_vein
from retina_monai.io.files import write_atomically, write_json
from retina_monai.io.labels import read_mask
from retina_monai.io.photograph import pixel_hash, read_photograph

SETS = ("CHASE_DB1", "HRF", "FIVES", "STARE", "IOSTAR", "ARIA")
ORIGINALS, ANATOMY_TABLE = "originals.json", "anatomy.csv"
ANATOMY_COLUMNS = ("dataset", "split", "image", "artery_vein", "disc", "disc_x", "disc_y", "fovea_x", "fovea_y")


def pack(data: str, packed: str, diameter: int = 1024, quality: int = 84) -> None:
    packer = Packer(Path(data), Path(packed), diameter, quality)
    for case in (case for name in SETS for case in find_cases(Path(data, name))):
        packer.add(case)
    packer.finish()


def pack_anatomy(data: str, packed: str, diameter: int = 768, quality: int = 88) -> None:
    """What `retrain.sh anatomy` reads: the table without its test rows, their files, and the unlabelled photographs."""
    packer, table, rows = Packer(Path(data), Path(packed), diameter, quality), Path(data, ANATOMY_TABLE), []
    for case in (case for case in find_cases(table) if case.split != "test"):
        factor = packer.add(case)
        row = {"dataset": (case.cells or {}).get("dataset"), "split": case.split, "image": case.input}
        row |= {kind: path.relative_to(data).as_posix() for kind, path in case.labels.items()}
        for name, (x, y) in case.points.items():
            row |= {f"{name}_x": f"{x * factor:.1f}", f"{name}_y": f"{y * factor:.1f}"}
        rows.append(row)
    for case in training_cases([Path(data, "CHASE_DB1"), Path(data, "FIVES/test")]):
        packer.add(replace(case, labels={}, second_label=None))
    with Path(packed, ANATOMY_TABLE).open("w", newline="") as file:  # plain, as awk reads it
        writer = csv.DictWriter(file, ANATOMY_COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    packer.finish()


@dataclass
class Packer:
    data: Path
    packed: Path
    diameter: int
    quality: int
    originals: dict[str, dict[str, str]] = field(default_factory=dict)

    def add(self, case: Case) -> float:
        """Write a case's files under their old names, as the readers go by content. Returns their new scale."""
        pixels = read_photograph(case.image).pixels
        factor = min(1, self.diameter / find_fov(pixels).diameter)

        def shrink(image: np.ndarray) -> np.ndarray:
            return cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)

        def shrink_mask(mask: np.ndarray) -> np.ndarray:
            return shrink(mask.view(np.uint8) * 255) // 128

        copy = self._write(case.image, shrink(pixels[..., ::-1]), ".jpg", cv2.IMWRITE_JPEG_QUALITY, self.quality)
        for path in filter(None, [*map(case.labels.get, ("vessels", "disc")), case.second_label, case.region]):
            self._write(path, shrink_mask(read_mask(path)), ".png", cv2.IMWRITE_PNG_BILEVEL, 1)
        if colours := case.labels.get("artery_vein"):
            label = read_artery_vein(colours)
            classes = np.select(
                [shrink_mask(mask) > 0 for mask in (label.arteries, label.veins, label.vessels)], [1, 2, 3]
            )
            self._write(colours, classes.astype(np.uint8), ".png", cv2.IMWRITE_PNG_COMPRESSION, 9)
        original = {"hash": pixel_hash(pixels), "signature": signature(pixels)}
        self.originals[pixel_hash(read_photograph(copy).pixels)] = original
        return factor

    def finish(self) -> None:
        write_json(self.packed / ORIGINALS, self.originals)
        size = sum(path.stat().st_size for path in self.packed.rglob("*") if path.is_file())
        print(f"{size / 1e6:.1f} MB in {self.packed}")

    def _write(self, source: Path, image: np.ndarray, suffix: str, *options: int) -> Path:
        path = self.packed / source.relative_to(self.data)
        write_atomically(path, cv2.imencode(suffix, image, options)[1].tobytes())
        return path


def credit(packed: str, bundle: str) -> None:
    """Without this, an evaluation would take the originals for images that the weights never saw."""
    originals, weights = json.loads(Path(packed, ORIGINALS).read_text()), Path(bundle, "models/model.pt")
    record = TrainingRecord.beside(weights)
    hashes = {copy: original["hash"] for copy, original in originals.items()}
    learned, chosen = (sorted({hashes.get(h, h) for h in side}) for side in (record.learned_from, record.chosen_on))
    known = record.signatures | {original["hash"]: original["signature"] for original in originals.values()}
    signatures = {digest: known[digest] for digest in sorted({*learned, *chosen} & known.keys())}
    replace(record, learned_from=learned, chosen_on=chosen, signatures=signatures).save_beside(weights)


if __name__ == "__main__":
    fire.Fire({"pack": pack, "pack_anatomy": pack_anatomy, "credit": credit})
