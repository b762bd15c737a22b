import json

import pytest

from retina_monai.anatomy import landmarks
from retina_monai.bundle.locate import SHIPPED
from retina_monai.measure import EYE_COLUMNS, eye_methods
from retina_monai.report.cohort_methods import methods_paragraph
from retina_monai.report.cohort_table import Table

RECORD = json.loads((SHIPPED / "vessel_lite/models/record.json").read_text())
ONE_ROW = Table({"status": ["ok"]})


def maker(weights=RECORD["weights_sha256"], **more):
    versions = dict.fromkeys(("retina_monai", "monai", "torch"), "1")
    model = {"weights_sha256": weights, "threshold": 0.5}
    return {"bundle": "vessel_lite", "model": model, "versions": versions, "precision": "float32"} | more


@pytest.mark.parametrize(
    ("run", "words"),
    [
        (maker(), "model with its shipped weights"),
        (maker("0", learned_from=[*RECORD["learned_from"], "a", "b"]), "fine-tuned from its shipped weights on 2 im"),
        (maker("0", learned_from=["a", "b", "c"]), "trained on 3 images in place of"),
        ({"segmented_with": maker("0")}, "not with its shipped weights"),
        (maker("0", bundle="mine"), "not one of those shipped"),
    ],
)
def test_it_says_where_the_weights_came_from(run, words):
    assert words in methods_paragraph(run, ONE_ROW)


def test_exclusions_and_corrections_are_counted_once():
    names = ("status", "decision", "decision_reason", "edited", "duplicate_of")
    rows = [
        ("ok", "rejected", "blur", "", ""),
        ("ok", "rejected", "blur", "disc", "a"),
        ("flagged", "REJECTED", "", "", ""),
        ("flagged", "accepted", "", "arteries veins", ""),
        ("ok", "", "", "arteries veins fovea", ""),
    ]
    text = methods_paragraph(maker(), Table(dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))))
    assert "Of 4 images, 0 could not be processed and 2 were flagged" in text and "Duplicates of these (1)" in text
    assert "2 were rejected and excluded (blur: 1, no reason given: 1)" in text
    assert "1 was accepted, including 1 of those flagged" in text
    assert "2 images were corrected by hand (arteries in 2, veins in 2, fovea in 1)" in text
    assert "review, " not in methods_paragraph(maker(), ONE_ROW)


def test_the_anatomy_has_its_own_model_and_methods():
    run = {"made_by": [maker(step="segmentation"), maker("abc", step="anatomy", bundle="other")]}
    text = methods_paragraph(run, Table({"status": ["ok"], **{name: ["1"] for name in EYE_COLUMNS}}))
    assert text.count("were segmented") == 1 and "disc and fovea were found" in text and "weights abc" in text
    assert landmarks.METHODS in text and eye_methods(["arteries", "veins", "disc"]) in text
    assert "not told apart" not in text
