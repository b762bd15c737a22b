"""Run the papers' experiments, as experiments.json declares them. The same command again does what is left.

    experiments.py DATA OUT [--budget 1] [--recipe scratch|paper] [--only losses networks ...]
                   [--sets STARE ...] [--overrides '{"batch_size": 16}'] [--jobs 1] [--no-maps]

DATA has a folder for each public set; one that is missing is passed over. Every arm of a bundle trains from scratch
for `budget` times that bundle's steps. Each experiment ends as OUT/<experiment>.csv, with its later arms tested
against its first. `overrides` go to every arm's training, and `jobs` arms train side by side, to fill a GPU.
Without probability maps there is no AUC.
"""

import argparse
import json
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from retina_monai.bundle.locate import SHIPPED
from retina_monai.bundle.record import TrainingRecord
from retina_monai.bundle.workflow import run_config
from retina_monai.console import explain_errors, show_log
from retina_monai.datasets import find_cases, scoring_cases
from retina_monai.datasets.lists import as_entry
from retina_monai.errors import InputError
from retina_monai.evaluation import evaluate
from retina_monai.io.files import write_atomically, write_json
from retina_monai.io.photograph import read_photograph
from retina_monai.io.tables import write_table

PLAN = json.loads(Path(__file__).with_suffix(".json").read_text())
HALVED = "_14_14"


@dataclass(frozen=True)
class Runner:
    data: Path
    out: Path
    budget: float
    recipe: str
    overrides: dict[str, Any]
    only_sets: list[str] | None
    maps: bool

    def sets(self, experiment: dict[str, Any]) -> list[str]:
        return [
            name for name in self.only_sets or experiment["sets"] if (self.data / name.removesuffix(HALVED)).is_dir()
        ]

    def train_side_by_side(self, names: list[str], jobs: int) -> None:
        experiments = [PLAN["experiments"][name] for name in names]
        arms = dict.fromkeys((arm, name) for one in experiments for name in self.sets(one) for arm in one["arms"])
        with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
            for training in [pool.submit(self.bundle, *arm) for arm in arms]:
                training.result()

    def run(self, name: str) -> None:
        experiment, rows = PLAN["experiments"][name], []
        for set_name in self.sets(experiment):
            for damage in [None, *experiment.get("blur_and_noise", [])]:
                first = self.out / set_name / experiment["arms"][0] / "clean"
                for arm in experiment["arms"]:
                    rows.append(self.result(name, arm, set_name, damage, first))
                    write_table(self.out / f"{name}.csv", list(dict.fromkeys(key for row in rows for key in row)), rows)

    def result(self, name: str, arm: str, set_name: str, damage: list[float] | None, first: Path) -> dict[str, Any]:
        folder = self.out / set_name / arm / ("blur_{}_noise_{}".format(*damage) if damage else "clean")
        if (done := folder / f"{name}.json").exists():
            return json.loads(done.read_text())
        dataset, bundle = self.dataset(set_name), self.bundle(arm, set_name)
        self.segment(bundle, dataset, set_name, folder, damage)
        against = None if folder == first else first / "masks"
        summary = evaluate(folder / "masks", dataset, folder / name, against=against).summary
        row: dict[str, Any] = {"arm": arm, "set": set_name, "camera": self.camera(arm, set_name)}
        row["photographs"] = folder.name
        facts = TrainingRecord.beside(bundle / "models/model.pt").training
        row |= {"steps": facts.get("steps"), "training_minutes": facts.get("minutes")}
        row |= json.loads((folder / "time.json").read_text())
        row |= {f"{region}_{key}": value for region in ("fov", "whole_image") for key, value in summary[region].items()}
        if against:
            row["p_of_dice_against_first"] = summary["paired_test"]["fov"]["dice"]["over_images"]["p"]
        write_json(done, row)
        return row

    def camera(self, arm: str, set_name: str) -> str:
        return "unseen" if PLAN["arms"][arm].get("shipped") and set_name not in PLAN["seen_cameras"] else "seen"

    def dataset(self, name: str) -> Path:
        """The set itself or, where it is to be split in halves by name, a datalist that does so."""
        source = self.data / name.removesuffix(HALVED)
        cases = sorted(find_cases(source), key=lambda case: case.id)
        if not name.endswith(HALVED) and any(case.split == "test" for case in cases):
            return source
        entries = list(map(as_entry, cases))
        write_json(
            self.out / f"{name}.json", {"training": entries[: len(cases) // 2], "test": entries[len(cases) // 2 :]}
        )
        return self.out / f"{name}.json"

    def bundle(self, arm: str, set_name: str) -> Path:
        declared, trained = PLAN["arms"][arm], self.out / set_name / arm / "bundle"
        if declared.get("shipped"):
            return SHIPPED / declared["bundle"]
        if not (trained / "configs/inference.json").exists():
            steps = max(1, round(self.budget * PLAN["steps"][declared["bundle"]]))
            settings = {
                "dataset_dir": self.dataset(set_name),
                "output_dir": trained,
                "max_steps": steps,
                "max_epochs": 2,
                "threshold": 0.5,  # a bundle's own was chosen for its shipped weights
            }
            settings |= {"fov_diameter_px": PLAN["fov_diameter_px"].get(set_name), **declared.get("overrides", {})}
            settings |= self.overrides
            print(arm, set_name, run_config(SHIPPED / declared["bundle"], "train", settings, self.recipe))
        return trained

    def segment(self, bundle: Path, dataset: Path, set_name: str, folder: Path, damage: list[float] | None) -> None:
        if (folder / "time.json").exists():
            return
        images = [case.image for case in scoring_cases(dataset)]
        images = [damaged(path, folder / "photographs", *damage) for path in images] if damage else images
        settings = {"dataset_dir": images, "output_dir": folder / "masks", "probability": self.maps}
        start = time.perf_counter()
        summary = run_config(bundle, "inference", settings | {"fov_diameter_px": PLAN["fov_diameter_px"].get(set_name)})
        if summary.exit_status:
            raise InputError(str(summary))
        write_json(folder / "time.json", {"seconds_an_image": (time.perf_counter() - start) / len(images)})


def damaged(path: Path, folder: Path, blur: float, noise: float) -> Path:
    """The MSR-GAN paper's test: a 7x7 Gaussian blur, then Gaussian noise on a scale of 0 to 1."""
    pixels = cv2.GaussianBlur(read_photograph(path).pixels[..., ::-1] / 255, (7, 7), blur)
    pixels = np.clip(pixels + np.random.default_rng(0).normal(0, noise, pixels.shape), 0, 1)
    copy = folder / f"{path.stem}.png"
    write_atomically(copy, cv2.imencode(".png", np.round(255 * pixels).astype(np.uint8))[1].tobytes())
    return copy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--budget", type=float, default=1)
    parser.add_argument("--recipe", default="scratch")
    parser.add_argument("--only", nargs="+", choices=PLAN["experiments"], default=list(PLAN["experiments"]))
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--overrides", type=json.loads, default={})
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--maps", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()
    show_log()
    explain_errors()
    protocol, path = {"budget": arguments.budget, "recipe": arguments.recipe}, arguments.out / "protocol.json"
    protocol |= arguments.overrides
    if path.exists() and json.loads(path.read_text()) != protocol:
        parser.error(f"{arguments.out} was run with another budget, recipe or overrides, and arms must have equal ones")
    write_json(path, protocol)
    folders = arguments.data.absolute(), arguments.out.absolute()
    runner = Runner(*folders, arguments.budget, arguments.recipe, arguments.overrides, arguments.sets, arguments.maps)
    if arguments.jobs > 1:
        runner.train_side_by_side(arguments.only, arguments.jobs)
    for name in arguments.only:
        runner.run(name)


if __name__ == "__main__":
    main()
