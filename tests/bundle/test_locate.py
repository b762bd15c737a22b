import shutil

import pytest

from retina_monai.bundle.locate import SHIPPED, find_bundle
from retina_monai.errors import InputError


def test_a_users_bundle_of_a_shipped_name_is_never_passed_over(tmp_path, monkeypatch):
    shutil.copytree(SHIPPED / "vessel_lite", tmp_path / "vessel_lite")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="two bundles"):
        find_bundle("vessel_lite")
    assert find_bundle("./vessel_lite") == tmp_path / "vessel_lite"
    assert find_bundle(None) == SHIPPED / "vessel_lite"


def test_a_name_is_plain_beside_the_shipped_bundles_and_beside_a_result_folder(tmp_path, monkeypatch):
    (tmp_path / "vessel_lite").mkdir()
    for folder in (tmp_path, SHIPPED):
        monkeypatch.chdir(folder)
        assert find_bundle("vessel_lite") == SHIPPED / "vessel_lite"
