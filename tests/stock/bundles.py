"""The shipped bundles at a scale that makes them quick, and data that each can train on."""

import json
import shutil
from pathlib import Path

import pytest

from retina_monai.bundle.locate import SHIPPED, shipped_bundles, vessel_bundles
from retina_monai.bundle.workflow import open_workflow
from retina_monai.errors import unburied
from tests.anatomy.drawings import labelled_table
from tests.phantoms import labelled_folder

FORMAT_2 = Path(__file__).parents[1] / "format2"
SMALL = {"working_diameter": 192, "patch_size": 64, "window": 32, "batch_size": 2, "max_steps": 2, "max_epochs": 1}
OWN_SIZES = {"anatomy": {"patch_size": 128}, "vessel_lite": {"working_diameter": 384}}

every_bundle = pytest.mark.parametrize("name", shipped_bundles())
every_vessel_bundle = pytest.mark.parametrize("name", vessel_bundles())


def small(name, folder, **changes):
    root = shutil.copytree(SHIPPED / name, folder / name)
    changes = SMALL | OWN_SIZES.get(name, {}) | changes
    for path in (root / "configs/train.json", root / "configs/inference.json"):
        config = json.loads(path.read_text())
        if path.name == "train.json" and name == "anatomy":
            changes["vessel_bundle"] = str(small("vessel_lite", folder / "beside"))
        path.write_text(json.dumps(config | {key: changes[key] for key in changes if config.get(key) is not None}))
    return root


def data_for(name, folder):
    folder.mkdir(parents=True, exist_ok=True)
    return labelled_table(folder, ["av disc"] * 2) if name == "anatomy" else labelled_folder(folder, 2)


def training(name, folder, **overrides):
    """A workflow that leaves its bundle in `folder/out`."""
    paths = {"dataset_dir": data_for(name, folder / "data"), "output_dir": folder / "out", "device": "cpu"}
    return open_workflow(small(name, folder), "train", paths | overrides)


def part(workflow, key):
    with unburied():
        return workflow.parser.get_parsed_content(key)


def own_mask(bundle, image):
    """By PyTorch, which MONAI's programs run too."""
    return part(open_workflow(bundle, "inference", {"exported": False}), "segmenter")({"image": image}).mask


def record(bundle):
    return json.loads((bundle / "models/record.json").read_text())
