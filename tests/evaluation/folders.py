"""Small labelled sets, and predictions for them."""

from functools import cache

import cv2
import numpy as np

from retina_monai.io.photograph import pixel_hash
from retina_monai.results.folder import begin_run
from retina_monai.results.records import Record, append_records
from tests.phantoms import phantom, save

SHAPE = (160, 180)


@cache
def eye(seed):
    return phantom(seed, SHAPE)


def dataset(folder, names=("a1", "a2", "a3")):
    for seed, name in enumerate(names):
        save(folder / f"images/{name}.png", eye(seed)[0])
        save(folder / f"labels/{name}.png", eye(seed)[1])
    return folder


def probability(seed, noise=0.15):
    blurred = cv2.GaussianBlur(eye(seed)[1].astype(np.float32), None, 0.7)
    return np.clip(blurred + np.random.default_rng(seed).normal(0, noise, SHAPE), 0, 1).astype(np.float32)


def masks(folder, names):
    for seed, name in enumerate(names):
        save(folder / name, eye(seed)[1])
    return folder


def result_folder(folder, stems, learned=(), chosen=(), failed=(), is_recorded=True):
    """As `segment` leaves it, with the labels for masks. `stems` gives each stem's seed."""
    seen = {"learned_from": learned, "chosen_on": chosen}
    run = {way: [pixel_hash(eye(seed)[0]) for seed in seeds] for way, seeds in seen.items()}
    model = {"weights_sha256": "0" * 64, "threshold": 0.5}
    begin_run(folder, run | {"bundle": "drawn", "model": model, "record_is_of_these_weights": is_recorded})
    records = [Record(stem, {"status": "failed", "message": "the file is empty"}) for stem in failed]
    for stem, seed in stems.items():
        save(folder / f"{stem}_vessels.png", eye(seed)[1])
        row = {"status": "ok", "mask": f"{stem}_vessels.png"}
        records.append(Record(stem, row, [], ["_vessels.png"], pixel_hash(eye(seed)[0])))
    append_records(folder, records)
    return folder
