import pytest

from retina_monai.errors import InputError
from retina_monai.measure import check_scale
from retina_monai.measure.scale import enclosing_diameter
from tests.measure.shapes import disc


@pytest.mark.parametrize(("um_per_px", "diameter"), [(4, 3260), (24, 540), (9.5, 920), (9.5, None)])
def test_real_cameras_pass(um_per_px, diameter):
    check_scale(um_per_px, diameter)


@pytest.mark.parametrize("diameter", [920, None])
@pytest.mark.parametrize("um_per_px", [25400 / 72, 1000, 0.0095, 0, -9, float("nan"), float("inf")])
def test_dpi_default_spacing_millimetres_and_nonsense_are_refused(um_per_px, diameter):
    with pytest.raises(InputError, match="micrometres a pixel"):
        check_scale(um_per_px, diameter)


def test_a_cut_field_has_the_diameter_of_its_circle():
    assert enclosing_diameter(disc(700, 640)[120:-90]) == pytest.approx(640, abs=2)
