"""Shrink the public sets to about 20 MB, for a machine to which little can be sent.

    pack_data.py pack DATA PACKED        # the same tree, at the working scale
    pack_data.py credit PACKED BUNDLE    # after training on it: name the original photographs in the record

Packed photographs are JPEG-compressed again, so report figures on the originals.
"""

import json
from dataclasses import replace
from pathlib import Path

import cv2
import fire
import numpy as np

from retina_monai.bundle.record import TrainingRecord
from retina_monai.datasets import find_cases
from retina_monai.imaging.fov import find_fov
from retina_monai.imaging.signature import signature
from retina_monai.io.files import write_atomically, write_json
from retina_monai.io.labels import read_mask
from retina_monai.io.photograph import pixel_hash, read_photograph

SETS = ("CHASE_DB1", "HRF", "FIVES", "STARE", "IOSTAR", "ARIA")
ORIGINALS = "originals.json"


def pack(data: str, packed: str, diameter: int = 1024, quality: int = 84) -> None:
    originals = {}
    for case in (case for name in SETS for case in find_cases(Path(data, name))):
        pixels = read_photograph(case.image).pixels
        factor = min(1, diameter / find_fov(pixels).diameter)
        files = {case.image: _encode(pixels[..., ::-1], factor, ".jpg", [cv2.IMWRITE_JPEG_QUALITY, quality])}
        for path in filter(None, [case.labels.get("vessels"), case.second_label, case.region]):
            files[path] = _encode(read_mask(path).view(np.uint8) * 255, factor, ".png", [cv2.IMWRITE_PNG_BILEVEL, 1])
        for path, content in files.items():  # under their old names: the reader goes by content
            write_atomically(Path(packed, path.relative_to(data)), content)
        copy = read_photograph(Path(packed, case.image.relative_to(data)))
        originals[pixel_hash(copy.pixels)] = {"hash": pixel_hash(pixels), "signature": signature(pixels)}
    write_json(Path(packed, ORIGINALS), originals)
    print(f"{sum(path.stat().st_size for path in Path(packed).rglob('*') if path.is_file()) / 1e6:.1f} MB in {packed}")


def _encode(image: np.ndarray, factor: float, suffix: str, options: list[int]) -> bytes:
    small = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    return cv2.imencode(suffix, small if small.ndim == 3 else small // 128, options)[1].tobytes()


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
