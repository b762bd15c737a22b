import numpy as np
import pytest

from retina_monai.errors import InputError
from retina_monai.evaluation.maps import read_prediction
from retina_monai.evaluation.predictions import PredictionFiles
from tests.evaluation.folders import SHAPE, eye, probability
from tests.phantoms import save


def read(path, array, **options):
    return read_prediction(PredictionFiles("a", save(path, array, **options)), SHAPE)


@pytest.mark.parametrize(("kind", "top", "name"), [("u1", 255, "a.png"), ("u2", 65535, "a.png"), ("f4", 1, "a.tif")])
def test_a_map_is_cut_at_one_half_whatever_its_range(tmp_path, kind, top, name):
    stored = (0.7 * probability(0) * top).astype(kind)
    mask, scores = read(tmp_path / name, stored)
    assert np.array_equal(mask, stored / top >= 0.5)
    assert np.allclose(scores / 65535, stored / top, atol=1e-5)


@pytest.mark.parametrize(("top", "name"), [(1, "a.png"), (255, "a.gif"), (255, "a.jpg")])
def test_a_mask_has_no_scores(tmp_path, top, name):
    mask, scores = read(tmp_path / name, eye(0)[1] * np.uint8(top), quality=90)
    assert np.array_equal(mask, eye(0)[1])
    assert scores is None


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (eye(0)[1][::2, ::2], "90 x 80 px, but its label is 180 x 160 px"),
        (probability(0) * 8 - 4, "from -4 to 4"),
        (np.where(eye(0)[1], np.float32("nan"), probability(0)), "finite|nan"),
        (eye(0)[1] + eye(1)[1].astype(np.uint8), "classes"),
    ],
)
def test_what_is_no_prediction_is_refused(tmp_path, array, message):
    with pytest.raises(InputError, match=rf"a\.tif: .*({message})"):
        read(tmp_path / "a.tif", array)
