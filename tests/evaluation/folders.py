"""Small labelled sets, and predictions for them."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from retina_monai.core.case import Case
from retina_monai.imaging.signature import signature
from retina_monai.io.photograph import pixel_hash
from retina_monai.store import Draft, Store, Update
from retina_monai.store.record import SEGMENTATION, Result
from retina_monai.store.runs import maker_id
from tests.phantoms import phantom, save

SHAPE = (160, 180)
DRAWN = {
    "engine": "pen",
    "precision": "exact",
    "device": "cpu",
    "versions": dict.fromkeys(("retina_monai", "monai", "torch"), "0"),
}
DRAWN |= {"model": {"weights_sha256": "0" * 64, "threshold": 0.5, "config_sha256": "0" * 64}}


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
    run |= {"bundle": "drawn", "record_is_of_these_weights": is_recorded} | DRAWN
    run["signatures"] = {pixel_hash(eye(seed)[0]): signature(eye(seed)[0]) for seed in (*learned, *chosen)}
    cases = [Case(image=folder / "gone" / stem, input=stem, place=stem, source=folder) for stem in (*failed, *stems)]
    with Store.open(folder) as store:
        store.admit({SEGMENTATION: run}, {})
        records = store.follow(cases)
        store.keep(Update(replace(record, fault="the file is empty"), []) for record in records[: len(failed)])
        store.keep(_drawn(folder, record, stems[record.input], maker_id(run)) for record in records[len(failed) :])
        store.publish()
    return folder


def _drawn(folder, record, seed, maker):
    draft = Draft(folder, record)
    draft.record.result = Result(pixel_hash(eye(seed)[0]), list(SHAPE), makers={SEGMENTATION: maker})
    draft.propose("vessels", eye(seed)[1])
    draft.write("_vessels.png", draft.png("vessels"), draft.result.mask("vessels"))
    return draft.stage()
