"""Measurements against the geometry that a shape was drawn from."""

import numpy as np
import pytest

from retina_monai.measure import measure_vessels
from tests.measure import shapes

ANGLES = [0, 7, 22.5, 45, 90, 121]


def measure(mask):
    return measure_vessels(mask).values


@pytest.mark.parametrize("degrees", ANGLES)
@pytest.mark.parametrize("blunt", [False, True])
@pytest.mark.parametrize(("size", "width"), [(300, 3), (512, 20), (1000, 2), (1000, 9), (1600, 30)])
def test_straight_vessel(size, width, blunt, degrees):
    length = 0.7 * size
    mask = shapes.straight(size, degrees, length, width, blunt=blunt)
    if degrees == 45:  # diagonals of pixels are 0.71 apart, so that only multiples of that can be drawn
        width = mask[size // 2].sum() / np.sqrt(2)
    values = measure(mask)
    assert values["mean_width_px"] == pytest.approx(width, rel=0.05)
    assert values["tortuosity"] == pytest.approx(1, abs=0.005)
    assert values["length_px"] == pytest.approx(length, abs=0.01 * length + width)
    assert values["junctions"] == 0


@pytest.mark.parametrize("degrees", [0, 22.5, 45, 110])
@pytest.mark.parametrize("sweep", [60, 120, 180])
@pytest.mark.parametrize(("size", "radius", "width"), [(400, 150, 4), (1000, 150, 7), (1000, 400, 20)])
def test_arc(size, radius, width, sweep, degrees):
    values = measure(shapes.arc(size, degrees, radius, sweep, width))
    half = np.radians(sweep) / 2
    assert values["tortuosity"] == pytest.approx(half / np.sin(half), rel=0.02)
    assert values["mean_width_px"] == pytest.approx(width, rel=0.05)


def test_a_winding_vessel_keeps_its_bends():
    rows, columns = np.ogrid[:1000, :1000]
    phase = 2 * np.pi * (columns - 100) / 100
    stretch = np.hypot(1, 12 * 2 * np.pi / 100 * np.cos(phase))
    mask = (abs(rows - 500 - 12 * np.sin(phase)) < 2.5 * stretch) & (abs(columns - 500) < 400)
    assert measure(mask)["tortuosity"] == pytest.approx(stretch.mean(), rel=0.01)


@pytest.mark.parametrize("degrees", [0, 22.5, 45])
@pytest.mark.parametrize(
    ("draw", "dimension", "tolerance"),
    [
        (lambda size, degrees: shapes.straight(size, degrees, 800, 9), 1, 0.05),
        (shapes.koch_curve, np.log(4) / np.log(3), 0.04),
        (shapes.sierpinski_triangle, np.log(3) / np.log(2), 0.09),
    ],
)
def test_fractal_dimension(draw, dimension, tolerance, degrees):
    assert measure(draw(1000, degrees))["fractal_dimension"] == pytest.approx(dimension, abs=tolerance)


@pytest.mark.parametrize("degrees", ANGLES)
def test_tree(degrees):
    mask, length = shapes.binary_tree(600, degrees, levels=3)
    values = measure(mask)
    assert values["junctions"] == 1 + 2 + 4
    assert values["length_px"] == pytest.approx(length, rel=0.02)
    assert values["tortuosity"] == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize("degrees", [0, 22.5, 45])
@pytest.mark.parametrize("between", [60, 90])
@pytest.mark.parametrize("width", [3, 10])
def test_a_crossing_is_one_junction_and_widens_nothing(width, between, degrees):
    one, other = shapes.straight(600, degrees, 400, 10), shapes.straight(600, degrees + between, 400, width)
    values = measure(one | other)
    assert values["junctions"] == 1
    assert values["mean_width_px"] == pytest.approx((10 + width) / 2, rel=0.05)


@pytest.mark.parametrize("degrees", [0, 30])
def test_vessels_side_by_side_stay_apart(degrees):
    way = shapes.heading(degrees)
    one, other = (shapes.line(1000, (side - 300) * way, (side + 300) * way, 8) for side in (0, 11j))
    assert measure(one | other)["mean_width_px"] == pytest.approx(8, rel=0.05)


def test_large_vessels_are_the_widest():
    mask = np.zeros((1000, 1000), bool)
    for row, width in enumerate([14, 4, 14, 4, 14, 4], start=1):
        mask[140 * row : 140 * row + width, 100:900] = True
    values = measure(mask)
    assert values["large_vessel_width_px"] == pytest.approx(14, rel=0.01)
    assert values["mean_width_px"] == pytest.approx(9, rel=0.01)


def test_pinholes_bumps_and_specks_change_nothing():
    mask = np.zeros((1000, 1000), bool)
    mask[500:514, 100:900] = True
    for column in range(140, 880, 60):
        mask[505:508, column : column + 3] = False
        mask[496:500, column + 30 : column + 33] = True
        mask[300:303, column : column + 3] = True
    values = measure(mask)
    assert values["junctions"] == 0
    assert values["length_px"] == pytest.approx(800, abs=14)
    assert values["mean_width_px"] == pytest.approx(14, rel=0.02)
    assert values["tortuosity"] == pytest.approx(1, abs=0.005)


def test_a_ring_has_a_length_but_no_tortuosity():
    result = measure_vessels(shapes.arc(600, 0, 200, 360, 6))
    assert result.values["length_px"] == pytest.approx(2 * np.pi * 200, rel=0.01)
    assert result.values["junctions"] == 0
    assert result.values["tortuosity"] is None
    assert "tortuosity" in result.note
