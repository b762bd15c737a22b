"""The vessel graph and its figures, on drawn shapes."""

import cv2
import numpy as np
import pytest

from retina_monai.measure import SEGMENT_COLUMNS, measure_eye
from tests.measure import eyes
from tests.measure.shapes import heading, koch_curve, straight


def measured(vessels, **options):
    return measure_eye({"vessels": eyes.draw(vessels), "disc": eyes.disc()}, field=eyes.field(), **options)


def place(row, end):
    return complex(row[f"{end}_x_px"], row[f"{end}_y_px"])


def test_segments_run_from_the_discs_margin_to_their_branches():
    trunk, *branches = rows = measured(eyes.fork(200, 2.1, (-30, 40), (12, 10, 8), 160), um_per_px=10).segments
    assert list(trunk) == list(SEGMENT_COLUMNS)
    assert abs(place(trunk, "start") - eyes.ray(200, 0.5)[0]) < 3
    assert [(row["parent"], row["zone"], row["kind"]) for row in rows] == [
        (None, "B", "vessel"),
        *[(trunk["segment"], "outside", "vessel")] * 2,
    ]
    assert sorted(row["width_um"] for row in rows) == pytest.approx([80, 100, 120], rel=0.02)
    assert [row["length_px"] for row in rows] == pytest.approx([1.6 * eyes.DISC, 160, 160], rel=0.05)
    assert all(abs(place(row, "start") - place(trunk, "end")) < 1 for row in branches)


def test_without_a_disc_the_widest_end_is_the_root():
    rows = measure_eye({"vessels": eyes.draw(eyes.fork(70, 1.5, (-30, 40), (12, 9, 8)))}, field=None).segments
    assert [(round(row["width_px"]), row["zone"]) for row in rows if row["parent"] is None] == [(12, None)]


@pytest.mark.parametrize("degrees", [35, 60, 90])
def test_vessels_run_on_through_a_crossing(degrees):
    middle = eyes.CENTRE + 250
    crossing = [(middle + np.array([-150, 150]) * heading(10 + turn), 9) for turn in (0, degrees)]
    found = measured(crossing)
    long = [row for row in found.segments if row["length_px"] > 60]
    for vessel in {row["vessel"] for row in long}:
        first, last = (row for row in long if row["vessel"] == vessel)
        assert abs(place(last, "end") - place(first, "start")) == pytest.approx(300, abs=8)
    assert found.findings.values["branching_angle"] is None


def test_an_artery_runs_on_under_a_vein_that_hides_it():
    vein = eyes.draw([(eyes.CENTRE + 200 + np.array([-150j, 150j]), 14)])
    layers = {"arteries": eyes.draw([(eyes.ray(10), 8)]) & ~vein, "veins": vein, "disc": eyes.disc()}
    found = measure_eye(layers, field=eyes.field())
    near, far = (row for row in found.segments if row["kind"] == "artery")
    assert (far["parent"], far["vessel"]) == (near["segment"], near["vessel"])
    assert found.findings.values["artery_length_px"] == pytest.approx(2.7 * eyes.DISC, rel=0.02)


@pytest.mark.parametrize(("degrees", "turns"), [(7, (-20, 20)), (130, (-30, 45)), (250, (0, 80)), (300, (-55, 55))])
def test_a_forks_angle_and_coefficient(degrees, turns):
    values = measured(eyes.fork(degrees, 1.6, turns, (13, 11, 8))).findings.values
    for suffix in ("", "_zone_c"):
        assert values[f"branching_angle{suffix}"] == pytest.approx(turns[1] - turns[0], abs=3)
        assert values[f"branching_coefficient{suffix}"] == pytest.approx((11**2 + 8**2) / 13**2, rel=0.04)
    assert values["tortuosity_density"] < 0.01  # eyes have 0.15 or more


@pytest.mark.parametrize("towards", [8, 170])
def test_the_arcades_are_the_widest_temporal_vessels(towards):
    def rays(*vessels):
        return [(eyes.ray(towards + bearing), width) for bearing, width in vessels]

    arteries, veins = rays((50, 10), (-60, 9), (25, 5), (150, 12)), rays((70, 14), (-75, 13), (-35, 6), (-130, 15))
    fovea = eyes.ray(towards, stop=2.5)[1]
    found = measure_eye(eyes.layers(arteries, veins), field=eyes.field(), fovea=(fovea.real, fovea.imag))
    angles = [found.findings.values[f"{prefix}arcade_angle"] for prefix in ("artery_", "vein_", "")]
    assert angles == pytest.approx([110, 145, 127.5], abs=1)


@pytest.mark.parametrize(("amplitude", "period"), [(10, 200), (25, 200), (40, 200), (15, 100)])
@pytest.mark.parametrize("twigs", [False, True])
def test_a_waves_tortuosity_is_that_of_its_equation_with_or_without_twigs(amplitude, period, twigs):
    wave = eyes.wave(20, amplitude, period)
    side = [(wave[i] + np.array([0, 60j * (-1) ** i]) * heading(20), 3) for i in range(65, 800, 133)] if twigs else []
    found = measure_eye({"arteries": eyes.draw([(wave, 9)]), "veins": eyes.draw([])}, field=eyes.field()).findings
    steps, turns = np.diff(wave), 1600 / period
    length = abs(steps).sum()
    density = (turns - 1) / turns * turns * (length / 800 - 1) / length
    curvature = (np.angle(steps[1:] / steps[:-1]) ** 2 / abs(steps[1:])).sum() / length
    if twigs:  # they are straight, so they only add to the length
        layers = {"arteries": eyes.draw([(wave, 9), *side]), "veins": eyes.draw([])}
        found = measure_eye(layers, field=eyes.field()).findings
        density, curvature = np.array([density, curvature]) * length / (length + 6 * 52)
    assert found.values["artery_tortuosity_density"] == pytest.approx(1e3 * density, rel=0.2)
    assert found.values["artery_curvature_tortuosity"] == pytest.approx(1e6 * curvature, rel=0.25, abs=20)


@pytest.mark.parametrize("width", [4, 12])
def test_a_corkscrews_sharp_bends_are_not_cut_as_corners(width):
    wave = eyes.wave(20, 25, 100)
    length = abs(np.diff(wave)).sum()
    found = measure_eye({"vessels": eyes.draw([(wave, width)])}, field=eyes.field()).findings
    assert found.values["tortuosity_density"] == pytest.approx(1e3 * 15 * (length / 800 - 1) / length, rel=0.12)


def test_zone_c_has_the_spokes_length_and_area():
    found = measure_eye(eyes.layers(eyes.spokes(eyes.ARTERIES, 3), eyes.spokes(eyes.VEINS, 28)), field=eyes.field())
    values, area = found.findings.values, np.pi * (2.5**2 - 1) * eyes.DISC**2
    assert [values["artery_length_dd_zone_c"], values["length_dd_zone_c"]] == pytest.approx([10.5, 21], rel=0.01)
    assert values["vein_vessel_density_zone_c"] == pytest.approx(1.5 * eyes.DISC * sum(eyes.VEINS) / area, rel=0.02)
    circles = [(eyes.CENTRE.real, eyes.CENTRE.imag, radius * eyes.DISC) for radius in (1, 1.5, 2.5)]
    assert np.array(found.zones) == pytest.approx(np.array(circles), abs=0.5)


def test_two_branches_whose_trunk_was_called_a_vein_are_not_one_bent_artery():
    trunk, *branches = eyes.fork(40, 1.5, (-35, 35), (11, 9, 8))
    arteries = eyes.draw(branches)
    found = measure_eye({"arteries": arteries, "veins": eyes.draw([trunk]) & ~arteries}, field=eyes.field())
    assert found.findings.values["artery_curvature_tortuosity"] < 50  # 500 as one vessel


def test_each_kind_has_its_own_fractal_dimension_and_density():
    koch, line = (
        cv2.dilate(mask.view(np.uint8), None) > 0 for mask in (koch_curve(1000, 20), straight(1000, 70, 900, 6))
    )
    values = measure_eye({"arteries": koch, "veins": line}, field=eyes.field()).findings.values
    assert values["artery_fractal_dimension"] == pytest.approx(np.log(4) / np.log(3), abs=0.06)
    assert values["vein_fractal_dimension"] == pytest.approx(1, abs=0.04)
    assert values["vein_vessel_density"] == pytest.approx(line.sum() / (np.pi * 500**2), rel=0.01)
