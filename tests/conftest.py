from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).resolve().parents[2] / "shared/data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside the checkout")
    return folder
