"""A result folder of drawn eyes, made by stand-ins for the models, and its review page's requests."""

from contextlib import contextmanager
from functools import cache

import numpy as np

from retina_monai.core.findings import Findings
from retina_monai.core.prediction import Prediction
from retina_monai.datasets import find_photographs
from retina_monai.imaging.fov import find_fov
from retina_monai.inference import Segmentation
from retina_monai.io.photograph import read_photograph
from retina_monai.review.app import create_app
from retina_monai.review.desk import Desk
from retina_monai.store import Store
from retina_monai.workflows.segment import CohortRunner
from tests.evaluation.folders import DRAWN
from tests.measure import eyes
from tests.phantoms import read_rows, save

ARTERIES, VEINS = eyes.spokes(eyes.ARTERIES, 3), eyes.spokes(eyes.VEINS, 28)
FOVEA = (180.0, 540.0)
MAKER = DRAWN | {"bundle": "stand-in", "learned_from": []}


@cache
def layers():
    return eyes.layers(ARTERIES, VEINS)


@cache
def photograph():
    return eyes.render(ARTERIES + VEINS, blur=1, reflex=0.2) * eyes.field().mask(layers()["disc"].shape)[..., None]


class Segmenter:
    device = type("Device", (), {"type": "cpu"})

    def __call__(self, item):
        vessels = layers()["arteries"] | layers()["veins"]
        picture = read_photograph(item["image"])
        found = {"field": find_fov(picture.pixels), "picture": picture, "findings": Findings()}
        return Segmentation(layers={"vessels": vessels}, um_per_px=None, scores=None, levels=None, **found)


def anatomist(picture, field, vessels):
    return Prediction(layers=layers(), points={"fovea": FOVEA}, field=field)


def put(folder, names):
    for number, name in enumerate(names):
        save(folder / f"{name}.png", np.roll(photograph(), number, axis=0), compress_level=1)


def segment(source, out, anatomy=True, **options):
    parts = {"anatomist": anatomist, "anatomy_provenance": MAKER} if anatomy else {}
    cases = find_photographs([source])
    CohortRunner(segmenter=Segmenter(), dataset=cases, output_dir=out, provenance=MAKER, **parts, **options).run()


def rows(out):
    return {row["input"]: row for row in read_rows(out / "results.csv")}


class Page:
    """The requests of one tab, without a browser."""

    def __init__(self, desk):
        self.desk, self.client = desk, create_app(desk).test_client()

    def post(self, action, number=1, **more):
        version = self.client.get(f"/rows/{number}").json["version"]
        return self.client.post(f"/rows/{number}", json={"action": action, "version": version} | more)

    def do(self, action, number=1, **more):
        response = self.post(action, number, **more)
        assert response.status_code == 200, response.json
        return response.json["cells"]

    def segments(self, number=1):
        return self.client.get(f"/rows/{number}/tracing").json["segments"]

    def nearest(self, point):
        return min(self.segments(), key=lambda one: abs(np.array(one["points"]) @ [1, 1j] - point).min())["number"]


@contextmanager
def reviewed(out, is_killed=False):
    with Store.open(out) as store:
        yield Page(desk := Desk(store))
        if not is_killed:
            desk.catch_up()
