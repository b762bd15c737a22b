import numpy as np
import pytest

from retina_monai.measure import measure_eye
from retina_monai.review import mending
from tests.measure import eyes
from tests.phantoms import dice

TARGET, ACROSS = (eyes.ray(0), 11), (np.array([760 + 330j, 720 + 680j]), 9)
OTHER, SPECK = (eyes.ray(180), 10), (np.array([850 + 520j, 853 + 520j]), 3)


def clicked(arteries, veins):
    layers = eyes.layers(arteries, veins)
    layers["vessels"] = layers["arteries"] | layers["veins"]
    courses = measure_eye(layers, field=eyes.field()).courses()
    vessel = min(courses, key=lambda one: abs(one.xy - (650, 500)).sum(axis=1).min()).vessel
    return layers, courses, [number for number, one in enumerate(courses) if one.vessel == vessel], eyes.field()


@pytest.mark.parametrize("kind", ["arteries", "veins"])
def test_a_vessel_turns_or_goes_along_its_length_and_what_it_crosses_stays_whole(kind):
    kinds = {"arteries": [OTHER, SPECK], "veins": [(eyes.ray(90), 12)]}
    kinds[kind] = [*kinds[kind], ACROSS]
    click = clicked([TARGET, *kinds["arteries"]], kinds["veins"])
    turned, removed = mending.turned(*click), mending.removed(*click)
    expected = [
        (turned["arteries"], kinds["arteries"]),
        (turned["veins"], [TARGET, *kinds["veins"]]),
        (removed["arteries"], kinds["arteries"]),
        (removed["vessels"], kinds["arteries"] + kinds["veins"]),
    ]
    for mask, vessels in expected:
        truth = eyes.draw(vessels)
        assert dice(mask, truth) > 0.99 and (truth & ~mask).sum() < 20
    assert np.array_equal(turned["arteries"] | turned["veins"], click[0]["vessels"])
    assert np.array_equal(removed["arteries"] | click[0]["veins"], removed["vessels"])
    assert turned["arteries"][520, 851]


def test_a_disc_keeps_its_shape_and_a_new_one_is_round():
    x, y = np.arange(eyes.SIZE) + 0.5, np.arange(eyes.SIZE)[:, None] + 0.5
    oval, moved = (np.hypot((x - u) / 64, (y - v) / 81) < size for u, v, size in ((500, 500, 1), (300, 420, 1.5)))
    assert dice(mending.moved_disc(oval, (300, 420), 1.5 * 144, eyes.field()), moved) > 0.99
    assert dice(mending.moved_disc(oval & False, (300, 420), eyes.DISC, eyes.field()), eyes.disc(300 + 420j)) > 0.99
