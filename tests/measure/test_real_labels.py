"""What must and must not move the measurements of CHASE_DB1's training labels."""

import cv2
import numpy as np
import pytest

from retina_monai.measure import COLUMNS, measure_vessels
from tests.measure.shapes import disc

SIZE = 1000
RELATIVE = [name for name in COLUMNS if not name.endswith(("_px", "_um"))]


def measure(mask):
    values = measure_vessels(mask > 127, fov=disc(len(mask), 0.92 * len(mask))).values
    return [values[name] for name in RELATIVE]


@pytest.fixture(scope="module")
def relative_change(real_data):
    paths = sorted(real_data.glob("CHASE_DB1/*_1stHO.png"))[:20]
    labels = [np.pad(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), ((20, 20), (0, 1))) for path in paths]
    before = np.array([measure(label) for label in labels])

    def of(change):
        after = np.array([measure(change(label)) for label in labels])
        return dict(zip(RELATIVE, (after / before - 1).T, strict=True))

    return of


@pytest.mark.parametrize("name", ["rotated", "mirrored", "enlarged"])
def test_drift_is_under_three_percent(relative_change, name):
    angles = np.random.default_rng(0)

    def rotated(label):
        turn = cv2.getRotationMatrix2D((SIZE / 2, SIZE / 2), angles.uniform(0, 360), 1)
        return cv2.warpAffine(label, turn, (SIZE, SIZE))

    changes = {"rotated": rotated, "mirrored": np.fliplr, "enlarged": lambda label: cv2.resize(label, (1730, 1730))}
    drift = {column: abs(change).mean() for column, change in relative_change(changes[name]).items()}
    assert max(drift.values()) < 0.03, drift


def test_losing_thin_vessels_raises_mean_width_but_not_that_of_the_large_ones(relative_change):
    probe = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
    change = relative_change(lambda label: cv2.morphologyEx(label, cv2.MORPH_OPEN, probe))
    assert 0.35 < change["mean_width_fov"].mean() < 0.65
    assert abs(change["large_vessel_width_fov"]).mean() < 0.02
