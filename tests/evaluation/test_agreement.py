"""The measurements' agreement: of arteries and veins, and within groups."""

import cv2
import numpy as np
import pytest
from scipy.stats import alexandergovern

from retina_monai.errors import InputError
from retina_monai.evaluation import evaluate
from retina_monai.measure import knudtson
from tests.evaluation.folders import dataset, eye
from tests.measure import eyes
from tests.phantoms import read_rows, save


def test_a_missed_artery_shows_as_a_bias_of_crae_alone(tmp_path):
    arteries, veins = eyes.spokes(eyes.ARTERIES, 3), eyes.spokes(eyes.VEINS, 28)
    pixels = eyes.render(arteries + veins, blur=1, reflex=0.2) * eyes.field().mask((eyes.SIZE,) * 2)[..., None]
    save(tmp_path / "data/images/a.png", pixels)
    label = np.dstack([eyes.draw(arteries), eyes.draw([]), eyes.draw(veins)])
    save(tmp_path / "data/labels/a.png", label.astype(np.uint8) * 255)
    for name, mask in eyes.layers(arteries[1:], veins).items():
        save(tmp_path / f"theirs/a_{name}.png", mask)

    result = evaluate(tmp_path / "theirs", tmp_path / "data", tmp_path / "out")
    found = result.summary["anatomy"]["agreement"]
    whole, without = knudtson(eyes.ARTERIES[:6], 0.88), knudtson(eyes.ARTERIES[1:], 0.88)
    assert found["crae_px"]["label_mean"] == pytest.approx(whole, rel=0.05)
    assert found["crae_px"]["bias"] == pytest.approx(without - whole, rel=0.1)
    assert found["crve_px"]["bias"] == pytest.approx(0, abs=0.2)
    assert [(row["source"], bool(row["avr"])) for row in read_rows(tmp_path / "out/agreement.csv")] == [
        ("label", True),
        ("predictions", True),
    ]
    assert "crae_dd" in result.page.read_text()


@pytest.fixture
def table(tmp_path):
    """The masks of one site are drawn wider than their labels, and those of the other a little off."""
    names, sites = "abcdefg", ["<east>"] * 3 + ["west"] * 3 + [""]
    dataset(tmp_path / "data", names)
    for seed, name in enumerate(names):
        label = eye(seed)[1]
        wider = cv2.dilate(label.view(np.uint8), None) > 0
        save(tmp_path / f"theirs/{name}.png", wider if seed < 3 else label & np.roll(label, 1, 0))
    rows = [f"images/{name}.png,labels/{name}.png,{site}" for name, site in zip(names, sites, strict=True)]
    (tmp_path / "data/t.csv").write_text("\n".join(["path,label,site", *rows]))
    return tmp_path / "data/t.csv"


def test_each_group_has_its_own_bias(tmp_path, table):
    result = evaluate(tmp_path / "theirs", table, tmp_path / "out", by="Site")
    by, rows = result.summary["by"], read_rows(tmp_path / "out/agreement.csv")
    errors = {}
    for site in ("<east>", "west"):
        values = [float(row["vessel_density"]) for row in rows if row["group"] == site]
        errors[site] = np.subtract(values[3:], values[:3])
        assert by["groups"][site]["agreement"]["vessel_density"]["bias"] == pytest.approx(errors[site].mean(), rel=1e-3)
    assert errors["<east>"].min() > 0 > errors["west"].max()
    assert by["p_same_bias"]["vessel_density"] == pytest.approx(alexandergovern(*errors.values()).pvalue, rel=0.01)
    assert by["without_group"] == 1
    assert "Bias by site" in str(result)
    assert "&lt;east&gt;" in result.page.read_text()


def test_an_unknown_column_is_refused_before_anything_is_written(tmp_path, table):
    with pytest.raises(InputError, match=r"'sex'.*site"):
        evaluate(tmp_path / "theirs", table, tmp_path / "out", by="sex")
    assert not (tmp_path / "out").exists()
