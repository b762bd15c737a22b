import csv
import json

import pytest

from retina_monai.datasets import find_cases, find_photographs, scoring_cases, training_cases
from retina_monai.errors import InputError


def tree(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def files(case):
    return {
        "image": case.image,
        "label": case.labels.get("vessels"),
        "label2": case.second_label,
        "region": case.region,
    }


def pairs(cases, role="label"):
    return {case.image.name: files(case)[role].name for case in cases if files(case)[role]}


@pytest.mark.parametrize("name", ["CHASE_DB1", "HRF", "STARE", "IOSTAR", "ARIA"])
def test_public_sets_match_the_manifest(real_data, name):
    with (real_data / "manifest.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["dataset"] == name]
    roles = ("image", "label", "label2", "region")
    for split, cases in (("train", training_cases(real_data / name)), ("test", scoring_cases(real_data / name))):
        found = {tuple(str(p.relative_to(real_data)) if p else "" for p in files(case).values()) for case in cases}
        assert found == {tuple(row[role] for role in roles) for row in rows if row["split"] == split}


def test_drive_as_it_is_downloaded_today(tmp_path):
    names = ["images/21_training.tif", "1st_manual/21_manual1.gif", "mask/21_training_mask.gif"]
    tree(tmp_path, *(f"training/{name}" for name in names), "test/images/01_test.tif", "test/mask/01_test_mask.gif")
    assert pairs(training_cases(tmp_path)) == {"21_training.tif": "21_manual1.gif"}
    assert pairs(training_cases(tmp_path), "region") == {"21_training.tif": "21_training_mask.gif"}
    with pytest.raises(InputError, match=r"no label.*01_test"):
        scoring_cases(tmp_path)
    tree(tmp_path, "test/1st_manual/01_manual1.gif", "test/2nd_manual/01_manual2.gif")
    assert pairs(scoring_cases(tmp_path), "label2") == {"01_test.tif": "01_manual2.gif"}


def test_fives_test_split_is_trained_on_only_when_named(tmp_path):
    for part in ("train", "test"):
        tree(tmp_path / part, "Original/1_A.png", "Ground truth/1_A.png", "Original/Thumbs.db")
    assert [case.labels["vessels"] for case in training_cases(tmp_path)] == [tmp_path / "train/Ground truth/1_A.png"]
    assert [case.labels["vessels"] for case in training_cases(tmp_path / "test")] == [
        tmp_path / "test/Ground truth/1_A.png"
    ]


@pytest.mark.parametrize(
    ("image", "label"),
    [
        ("aria_d_markups/aria_d_15_22.tif", "aria_d_markup_vessel/aria_d_15_22_BDP.tif"),
        ("originalImage/STAR 01_patch1.tif", "GT/STAR 01_patch1_GT.tif"),
        ("im0001.ppm", "im0001.ah.ppm"),
        ("images/scan#1.v2.JPG", "labels/scan#1.v2.png"),
        ("images/Image_12L.jpg", "labels/Image_12L_1stHO.gif"),
        ("images/clinic/A.tiff", "labels/clinic/a_mask.png"),
    ],
)
def test_other_layouts_pair_up(tmp_path, image, label):
    [case] = training_cases(tree(tmp_path, image, label))
    assert (case.image, case.labels["vessels"]) == (tmp_path / image, tmp_path / label)


def test_pairing_is_by_id_where_sort_order_differs(tmp_path):
    tree(tmp_path, "images/1.jpg", "images/10.JPG", "labels/1_gt.png", "labels/10.png", "images/._1.jpg")
    assert pairs(find_cases(tmp_path)) == {"1.jpg": "1_gt.png", "10.JPG": "10.png"}


@pytest.mark.parametrize(
    ("extra", "complaint"),
    [("images/b.jpg", r"no label.*b\.jpg"), ("images/a.png", "both the image"), ("labels/a_gt.png", "both the label")],
)
def test_what_cannot_be_paired_is_named(tmp_path, extra, complaint):
    with pytest.raises(InputError, match=complaint):
        training_cases(tree(tmp_path, "images/a.jpg", "labels/a.png", extra))


def test_a_datalist_keeps_its_splits(tmp_path):
    entry = {name: {"image": f"./imagesTr/{name}.png", "label": f"labelsTr/{name}.png"} for name in "abc"}
    sections = {"name": "eyes", "training": [entry["a"]], "validation": [entry["b"]], "test": [entry["c"]]}
    (tmp_path / "dataset.json").write_text(json.dumps(sections))
    cases = training_cases(tmp_path / "dataset.json")
    assert [(case.labels["vessels"], case.split) for case in cases] == [
        (tmp_path / "labelsTr/a.png", "train"),
        (tmp_path / "labelsTr/b.png", "validation"),
    ]
    assert pairs(scoring_cases(tmp_path)) == {"c.png": "c.png"}


def test_photographs_are_found_once_for_each_source_and_labels_are_not_among_them(tmp_path):
    tree(tmp_path, "images/a.jpg", "images/deep/b.ppm.gz", "labels/a.png", "notes.txt", ".cache/c.png")
    (tmp_path / "images/loop").symlink_to(tmp_path)
    found = find_photographs([tmp_path, tmp_path / "images/a.jpg", tmp_path])
    assert [case.place for case in found] == ["images/a.jpg", "images/deep/b.ppm.gz", "a.jpg"]
    assert [case.source for case in found] == [tmp_path, tmp_path, tmp_path / "images/a.jpg"]


def test_a_table_cannot_send_results_out_of_their_folder(tmp_path):
    (tree(tmp_path, "lists/cohort.csv") / "lists/cohort.csv").write_text("path\n../x/1/a.jpg\n../x/2/a.jpg\nb.jpg\n")
    found = find_photographs(tmp_path / "lists/cohort.csv")
    assert [case.place for case in found] == ["1/a.jpg", "2/a.jpg", "b.jpg"]


def test_a_public_sets_masks_are_not_photographs(real_data):
    assert len(find_photographs(real_data / "IOSTAR")) == 30
