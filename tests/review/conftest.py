import shutil

import pytest

from retina_monai.review import desk
from tests.review import clinic


@pytest.fixture(scope="session")
def segmented(tmp_path_factory):
    root = tmp_path_factory.mktemp("clinic")
    clinic.put(root / "in", "ab")
    (root / "in/z.png").write_text("no image")
    clinic.segment(root / "in", root / "out", measure=True, overlay=True)
    return root


@pytest.fixture
def out(segmented, tmp_path, monkeypatch):
    monkeypatch.setattr(desk, "QUIET_SECONDS", 0)
    return shutil.copytree(segmented / "out", tmp_path / "out")
