"""Shrink all that `retrain.sh` and `experiments.py` read to 20 MB, for a machine to which little can be sent.

    pack_data.py pack DATA PACKED       # the same tree, at the working scale
    pack_data.py credit PACKED BUNDLE   # after training on it: name the original photographs in the record

Packed photographs have lost fine detail, so report figures on the originals.
"""

import csv
import json
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import fire
import numpy as np

from retina_monai.bundle.record import TrainingRecord
from retina_monai.core.threads import map_in_threads
from retina_monai.datasets import find_cases
from retina_monai.imaging.fov import find_fov
from retina_monai.imaging.signature import signature
from retina_monai.io.artery_vein import read_artery_vein
from retina_monai.io.files import write_atomically, write_json
from retina_monai.io.labels import read_mask
from retina_monai.io.photograph import pixel_hash, read_photograph

SETS = ("CHASE_DB1", "HRF", "FIVES", "STARE", "IOSTAR", "ARIA")
FINEST = ("CHASE_DB1", "HRF", "FIVES")  # the shipped weights learn their thin vessels from these
ORIGINALS, ANATOMY_TABLE = "originals.json", "anatomy.csv"
LABEL_COLUMNS, POINT_COLUMNS = ("artery_vein", "disc", "lesions"), ("disc_x", "disc_y", "fovea_x", "fovea_y")
DIAMETER = 1024


@dataclass(frozen=True)
class Copy:
    scale: float
    hash: str
    original: dict[str, str]


def pack(data: str, packed: str, finest_quality: int = 76, quality: int = 64) -> None:
    """The vessel sets whole, and the anatomy's table without its test rows. The qualities are AVIF's, up to 100."""
    source, target = Path(data).resolve(), Path(packed)
    with (source / ANATOMY_TABLE).open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] != "test"]
    labels = labels_by_photograph(source, rows)

    def shrink(image: Path) -> Copy:
        is_finest = image.relative_to(source).parts[0] in FINEST
        return write_copy(image, labels[image], source, target, finest_quality if is_finest else quality)

    copies = dict(zip(labels, map_in_threads(shrink, list(labels), "Packing"), strict=True))
    with (target / ANATOMY_TABLE).open("w", newline="") as file:  # plain, as awk reads it
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        for row in rows:
            scale = copies[source / row["image"]].scale
            writer.writerow(row | {name: f"{float(row[name]) * scale:.1f}" for name in POINT_COLUMNS if row.get(name)})
    write_json(target / ORIGINALS, {copy.hash: copy.original for copy in copies.values()})
    print(f"{sum(path.stat().st_size for path in target.rglob('*') if path.is_file()) / 1e6:.1f} MB in {target}")


def labels_by_photograph(data: Path, rows: list[dict[str, str]]) -> dict[Path, dict[Path, str]]:
    """Each photograph's label files, with their kinds. One may be both in a set and in the table."""
    labels: dict[Path, dict[Path, str]] = defaultdict(dict)
    for case in (case for name in SETS for case in find_cases(data / name)):
        files = {**case.labels, "second": case.second_label, "region": case.region}
        labels[case.image] |= {path: kind for kind, path in files.items() if path}
    for row in rows:
        labels[data / row["image"]] |= {data / row[kind]: kind for kind in LABEL_COLUMNS if row.get(kind)}
    return labels


def write_copy(image: Path, labels: dict[Path, str], data: Path, packed: Path, quality: int) -> Copy:
    """The files keep their names, as the readers go by content."""
    pixels = read_photograph(image).pixels
    scale = min(1, DIAMETER / find_fov(pixels).diameter)

    def shrink(plane: np.ndarray) -> np.ndarray:
        return cv2.resize(plane, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

    def shrink_mask(mask: np.ndarray) -> np.ndarray:
        return shrink(mask.view(np.uint8) * 255) // 128

    def write(original: Path, plane: np.ndarray, suffix: str, *options: int) -> Path:
        write_atomically(path := packed / original.relative_to(data), cv2.imencode(suffix, plane, options)[1].tobytes())
        return path

    for path, kind in labels.items():
        if kind == "artery_vein":
            label = read_artery_vein(path)
            masks = [shrink_mask(mask) > 0 for mask in (label.arteries, label.veins, label.vessels)]
            write(path, np.select(masks, [1, 2, 3]).astype(np.uint8), ".png", cv2.IMWRITE_PNG_COMPRESSION, 9)
        else:
            write(
                path, shrink_mask(read_mask(path)), ".png", cv2.IMWRITE_PNG_COMPRESSION, 9, cv2.IMWRITE_PNG_BILEVEL, 1
            )
    copy = write(
        image, shrink(pixels[..., ::-1]), ".avif", cv2.IMWRITE_AVIF_QUALITY, quality, cv2.IMWRITE_AVIF_SPEED, 7
    )
    original = {"hash": pixel_hash(pixels), "signature": signature(pixels)}
    return Copy(scale, pixel_hash(read_photograph(copy).pixels), original)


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
    fire.Fire({"pack": pack, "credit": credit})
