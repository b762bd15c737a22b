"""Made-up result folders, in the form that `measure` writes."""

import numpy as np
import pandas as pd

from retina_monai import cli
from retina_monai.store import MeasuredFolder
from retina_monai.study import Design, Images, analyse

MEASURED = ["avr", "vessel_density", "tortuosity"]
RUN = {"segmented_with": None, "made_by": [], "versions": {"retina_monai": "0"}}


def image(subject, value=0.1, **cells):
    usual = {"status": "ok", "sharpness": 0.7, "usable_area": 1.0, "fov_diameter_px": 1000.0}
    return usual | {"subject": subject, "vessel_density": value} | cells


def numbered(rows):
    return [{"input": f"{number}.jpg"} | row for number, row in enumerate(rows)]


def analysed(rows, **design):
    return analyse(Images(numbered(rows)), Design(**design), [row.get("camera", "") for row in rows])


def messy_cohort(seed, people=90, groups=("control", "early", "late")):
    """A person's eyes are alike, and so are an eye's repeats. Some images are missing, flagged or decided on."""
    random, rows = np.random.default_rng(seed), []
    for person in range(people):
        own, group = random.normal(1, 0.1, 3), groups[person % len(groups)]
        for eye in ("left", "right"):
            of_eye = own + random.normal(0, 0.03, 3)
            for _ in range(random.choice(4, p=[0.1, 0.6, 0.2, 0.1])):
                values = (of_eye + random.normal(0, 0.02, 3)).round(4).tolist()
                cells = {
                    "status": str(random.choice(["ok", "flagged", "failed"], p=[0.85, 0.1, 0.05])),
                    "decision": str(random.choice(["", "accepted", "rejected"], p=[0.7, 0.2, 0.1])),
                    "duplicate_of": "elsewhere.jpg" if random.random() < 0.05 else "",
                    "sharpness": round(random.uniform(0.6, 0.9), 4),
                }
                cells |= dict(zip(MEASURED, values, strict=True)) | ({"avr": None} if random.random() < 0.1 else {})
                rows.append(image(f"{person:03}", eye=eye, group=group, **cells))
    return rows


def folder_of(path, rows):
    with MeasuredFolder.open(path) as folder:
        folder.publish(numbered(rows), [None] * len(rows), RUN)
    return path


def summarise(folder, out, **options):
    return cli.summarise(str(folder), out=str(out), **options)


def read(table):
    return pd.read_csv(table, dtype={"subject": str})
