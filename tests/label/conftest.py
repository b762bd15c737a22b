import json
import shutil

import pytest

from retina_monai.bundle.locate import SHIPPED


@pytest.fixture
def novice(tmp_path):
    """A user's own bundle. It is small and quick, and its weights are random, so that training must improve them."""
    import torch
    from monai.bundle import ConfigParser

    root = tmp_path / "novice"
    shutil.copytree(SHIPPED / "vessel_lite", root, ignore=shutil.ignore_patterns("models"))
    small = {"working_diameter": 256, "patch_size": 64, "batch_size": 2, "max_epochs": 1}
    for config in (root / "configs/train.json", root / "configs/inference.json"):
        settings = json.loads(config.read_text())
        config.write_text(json.dumps(settings | {key: small[key] for key in small if key in settings}))
    torch.manual_seed(0)
    (root / "models").mkdir()
    network = ConfigParser(json.loads(config.read_text())).get_parsed_content("network_def")
    torch.save(network.state_dict(), root / "models/model.pt")
    return root
