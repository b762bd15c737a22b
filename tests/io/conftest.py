import pytest

from retina_monai.io.photograph import read_photograph


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    """Put bytes in a file whose suffix says nothing true."""
    path = tmp_path_factory.mktemp("stored") / "file.jpg"

    def store(data):
        path.write_bytes(data)
        return path

    return store


@pytest.fixture(scope="session")
def read(stored):
    return lambda data: read_photograph(stored(data))
