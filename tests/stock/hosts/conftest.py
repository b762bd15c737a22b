"""These tests need the environment that `tests/stock/install.sh` makes."""

import shutil

import pytest

from retina_monai import cli
from tests.stock.bundles import small


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    """Gives a bundle's archive, unpacked into one folder with the others."""
    folder = tmp_path_factory.mktemp("app") / "model"

    def archive(name, source=None):
        if not (folder / name).exists():
            cli.pack(str(source or small(name, folder.parent / "sources")), out=str(folder / f"{name}.zip"))
            shutil.unpack_archive(folder / f"{name}.zip", folder)
        return folder / name

    return archive
