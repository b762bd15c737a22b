import io

import numpy as np
from PIL import Image

from retina_monai.core.field import FieldOfView
from retina_monai.core.prediction import Prediction
from retina_monai.io.overlay import encode_overlay
from tests.io.samples import difference
from tests.phantoms import disc

ORANGE = np.full((400, 400, 3), (200, 90, 30), np.uint8)
FIELD = FieldOfView(np.array([[0.0, 0], [399, 0]]), 400, True)
Y, X = np.indices((400, 400))


def drawn(layers, circles=(), **points):
    data = encode_overlay(ORANGE, Prediction(layers=layers, points=points, field=FIELD), circles)
    return np.asarray(Image.open(io.BytesIO(data)))


def test_vessels_alone_are_tinted_cyan():
    overlay = drawn({"vessels": X < 80})
    assert difference(overlay[16:, 96:], ORANGE[16:, 96:]) < 2
    assert difference(overlay[16:, :64], 0.4 * ORANGE[16:, :64] + [0, 153, 153]) < 2


def test_even_thin_arteries_veins_and_crossings_have_their_own_colours():
    arteries, veins, undecided = abs(X - 100) < 2, abs(Y - 100) < 2, abs(Y - 300) < 2
    overlay = drawn({"vessels": arteries | veins | undecided, "arteries": arteries, "veins": veins})
    lit = overlay[[200, 100, 100, 300], [100, 200, 100, 200]] > 170
    assert lit.tolist() == [[1, 0, 0], [0, 0, 1], [0, 1, 0], [0, 1, 1]]


def test_the_disc_the_fovea_and_the_zones_are_marked_in_place():
    overlay = drawn({"disc": disc(X.shape, (200, 100), 30)}, [(100.5, 200.5, 60)], fovea=(300.5, 250.5))
    marked = (overlay[..., 1] > 180) & (Y > 16)
    from_disc, from_fovea = np.hypot(X - 100, Y - 200), np.hypot(X - 300, Y - 250)
    places = [abs(from_disc - 30) < 3, abs(from_disc - 60) < 2, from_fovea < 11]
    assert not (marked & ~np.any(places, axis=0)).any()
    assert all((marked & place).sum() > 30 for place in places)


def test_empty_layers_change_nothing():
    vessels = {"vessels": X < 80}
    assert np.array_equal(drawn(vessels | dict.fromkeys(["arteries", "veins", "disc"], X < 0)), drawn(vessels))
