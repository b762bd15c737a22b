import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retina_monai.measure import knudtson, measure_eye
from tests.measure import eyes


def by_hand(widths, factor):
    a, b, c, d, e, f = sorted(widths)[-6:]
    low, middle, high = sorted(factor * np.hypot([a, b, c], [f, e, d]))
    return factor * np.hypot(factor * np.hypot(low, high), middle)


def measured(arteries, veins, centre=eyes.CENTRE, **options):
    return measure_eye(eyes.layers(arteries, veins, centre), field=eyes.field(), **options).findings


@settings(derandomize=True, max_examples=30)
@given(st.lists(st.floats(1, 200), min_size=6, max_size=6))
def test_knudtson_pairs_the_widest_with_the_narrowest(widths):
    assert knudtson(widths, 0.88) == pytest.approx(by_hand(widths, 0.88))


def test_the_middle_of_five_waits_a_round():
    low, middle, high = sorted([0.95 * np.hypot(1, 5), 0.95 * np.hypot(2, 4), 3])
    assert knudtson([1, 2, 3, 4, 5], 0.95) == pytest.approx(0.95 * np.hypot(0.95 * np.hypot(low, high), middle))


@pytest.mark.parametrize("degrees", [3, 29])
def test_drawn_spokes_give_the_formula_in_every_unit(degrees):
    found = measured(eyes.spokes(eyes.ARTERIES, degrees), eyes.spokes(eyes.VEINS, degrees + 25), um_per_px=12)
    crae, crve = by_hand(eyes.ARTERIES, 0.88), by_hand(eyes.VEINS, 0.95)
    expected = {"crae_px": crae, "crve_px": crve, "avr": crae / crve, "crae_dd": crae / eyes.DISC, "crve_um": 12 * crve}
    assert {name: found.values[name] for name in expected} == pytest.approx(expected, rel=0.01)
    assert [found.values[name] for name in ("crae_vessels", "zone_b_visible", "width_method")] == [6, 1, "mask"]


@pytest.mark.parametrize(("at", "shares"), [(1.15, (0.8, 0.8)), (1.25, (0.85, 0.6)), (1.3, (0.85, 0.45))])
def test_a_trunk_that_forks_in_the_zone_counts_once(at, shares):
    trunks = eyes.ARTERIES[:6]
    forks = [eyes.fork(10 + 60 * i, at, (-20, 25), (w, *np.multiply(w, shares)), 110) for i, w in enumerate(trunks)]
    found = measured([vessel for fork in forks for vessel in fork], [])
    assert found.values["crae_px"] == pytest.approx(by_hand(trunks, 0.88), rel=0.03)


def test_a_trunk_that_forks_before_the_zone_counts_as_its_branches():
    forks = [eyes.fork(10 + 120 * i, 0.7, (-25, 25), (13, 10 - i, 7 - i)) for i in range(3)]
    found = measured([vessel for fork in forks for vessel in fork], [])
    assert found.values["crae_px"] == pytest.approx(by_hand([10, 9, 8, 7, 6, 5], 0.88), rel=0.03)


def test_only_the_width_in_zone_b_counts():
    beyond = [(eyes.ray(5 + 360 * i / 7, start=1.65), 17) for i in range(7)]
    found = measured(eyes.spokes(eyes.ARTERIES, 5) + beyond, [])
    assert found.values["crae_px"] == pytest.approx(by_hand(eyes.ARTERIES, 0.88), rel=0.01)


def test_too_few_vessels_leave_it_empty_with_the_reason():
    found = measured(eyes.spokes([9, 8, 7], 5), eyes.spokes(eyes.VEINS, 25))
    assert [found.values[name] for name in ("crae_px", "avr", "crae_vessels")] == [None, None, 3]
    assert found.values["crve_px"]
    assert "CRAE needs 4 arteries in zone B, which has 3" in found.notes


def test_a_zone_half_out_of_view_leaves_it_empty_with_the_reason():
    centre = 925 + 500j
    found = measured(eyes.spokes(eyes.ARTERIES * 2, 5, centre), eyes.spokes(eyes.VEINS * 2, 18, centre), centre)
    zone = centre + eyes.DISC * np.sqrt(np.linspace(1, 1.5**2, 50))[:, None] * np.exp(1j * np.radians(np.arange(360)))
    assert found.values["zone_b_visible"] == pytest.approx(np.mean(abs(zone - eyes.CENTRE) < 500), abs=0.01)
    assert found.values["crae_px"] is found.values["crve_px"] is None
    assert "70% of zone B" in found.message
