import numpy as np
import pytest

from retina_monai.measure import measure_eye
from tests.measure import eyes

WIDTHS = (5, 20, 7, 14, 10, 6, 17, 8)
VESSELS = eyes.spokes(WIDTHS, 11)


def widths(pixels, pen):
    """By a mask that is drawn `pen` times too wide."""
    mask = eyes.draw([(corners, pen * width) for corners, width in VESSELS])
    found = measure_eye({"vessels": mask, "disc": eyes.disc()}, field=eyes.field(), pixels=pixels)
    return sorted(row["width_px"] for row in found.segments if row["length_px"] > 100), found.findings


@pytest.mark.parametrize(
    ("blur", "reflex", "absorption", "pen"),
    [(0.5, 0, 0.7, 1), (0.5, 0.4, 0.1, 1.3), (1.2, 0.25, 3, 0.8), (2, 0.25, 0.7, 1.3), (2, 0.4, 30, 1), (2, 0, 0.7, 1)],
)
def test_rendered_widths_are_found_whatever_the_blur_and_the_mask(blur, reflex, absorption, pen):
    found, findings = widths(eyes.render(VESSELS, blur=blur, reflex=reflex, absorption=absorption), pen)
    assert found == pytest.approx(sorted(WIDTHS), rel=0.05)
    assert findings.values["width_method"] == "photograph"


@pytest.mark.parametrize("picture", ["flat", "black", "noise", "negative"])
def test_a_photograph_without_dark_vessels_leaves_the_masks_widths(picture):
    shape = (eyes.SIZE, eyes.SIZE, 3)
    pixels = {
        "flat": lambda: np.full(shape, 120, np.uint8),
        "black": lambda: np.zeros(shape, np.uint8),
        "noise": lambda: np.random.default_rng(0).integers(100, 140, shape, np.uint8),
        "negative": lambda: 255 - eyes.render(VESSELS, blur=1, reflex=0),
    }[picture]()
    found, findings = widths(pixels, 1)
    assert found == pytest.approx(sorted(WIDTHS), rel=0.02)
    assert findings.values["width_method"] == "mask"
    assert "widths are the mask's" in findings.message


def test_a_crop_around_the_disc_has_the_calibre_of_the_whole_photograph():
    arteries, veins = eyes.spokes(eyes.ARTERIES, 3), eyes.spokes(eyes.VEINS, 28)
    layers, pixels = eyes.layers(arteries, veins), eyes.render(arteries + veins, blur=1.2, reflex=0.3)
    whole = measure_eye(layers, field=eyes.field(), pixels=pixels).findings.values
    window = np.s_[160:840, 160:840]
    field = eyes.field(eyes.CENTRE - (160 + 160j), 667)
    part = measure_eye({name: mask[window] for name, mask in layers.items()}, field=field, pixels=pixels[window])
    for name in ("crae_px", "crve_dd"):
        assert part.findings.values[name] == pytest.approx(whole[name], rel=0.03)
