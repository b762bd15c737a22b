import csv
import json

import cv2
import numpy as np
import pytest

from retina_monai.datasets import ANATOMY, scoring_cases, training_cases
from retina_monai.datasets.labels import read_disc, read_vessels
from retina_monai.errors import InputError
from tests.datasets.test_layouts import tree
from tests.phantoms import save

SHAPE = (64, 64)


def classes(*values):
    label = np.zeros(SHAPE, np.uint8)
    for value in values:
        label[8 * value : 8 * value + 3] = value
    return label


def labels(cases):
    return {case.id: {kind: path.name for kind, path in case.labels.items()} for case in cases}


def test_each_kind_of_label_may_stand_alone(tmp_path):
    tree(tmp_path, *(f"images/{name}.jpg" for name in "abcde"))
    tree(tmp_path, "labels/a.png", "AV/b_av.png", "disc/c_mask.png", "labels/d_disc.png")
    (tmp_path / "points.csv").write_text("File,Fovea X,Fovea Y\ne.jpg,10,20.5\nimages/c,0,3\n")
    anatomy = training_cases(tmp_path, ANATOMY)
    expected = {"b": {"artery_vein": "b_av.png"}, "c": {"disc": "c_mask.png"}, "d": {"disc": "d_disc.png"}, "e": {}}
    assert labels(anatomy) == expected
    assert [case.points for case in anatomy] == [{}, {"fovea": (0, 3)}, {}, {"fovea": (10, 20.5)}]
    assert [case.id for case in training_cases(tmp_path)] == ["a", "b"]
    with pytest.raises(InputError, match=r"no label was found for .*f\.jpg"):
        training_cases(tree(tmp_path, "images/f.jpg"), ANATOMY)


def test_points_alone_make_a_labelled_folder(tmp_path):
    tree(tmp_path, "train/images/1.jpg", "test/images/1.jpg")
    (tmp_path / "train/points.csv").write_text("path;disc_x;disc_y\n1.jpg;1,5;2\n")
    (tmp_path / "test/points.csv").write_text("path,disc_x,disc_y\n1.jpg,3,4\n")
    assert [case.points for case in training_cases(tmp_path, ANATOMY)] == [{"disc": (1.5, 2)}]
    assert [case.points for case in scoring_cases(tmp_path, ANATOMY)] == [{"disc": (3, 4)}]
    with pytest.raises(InputError, match="no label of vessels"):
        training_cases(tmp_path)


def test_a_photograph_named_disc_keeps_its_vessel_label(tmp_path):
    tree(tmp_path, "images/12_disc.jpg", "labels/12_disc.png")
    assert labels(training_cases(tmp_path)) == {"12_disc": {"vessels": "12_disc.png"}}


def test_a_datalist_gives_labels_and_points(tmp_path):
    entries = [{"image": "a.jpg", "disc": "d.png", "fovea": [1.125, 2]}, {"image": "b.jpg", "disc_x": 5, "disc_y": 6}]
    (tmp_path / "list.json").write_text(json.dumps({"training": entries}))
    cases = training_cases(tmp_path / "list.json", ANATOMY)
    assert labels(cases) == {"a": {"disc": "d.png"}, "b": {}}
    assert [case.points for case in cases] == [{"fovea": (1.125, 2)}, {"disc": (5, 6)}]


def test_a_plain_label_is_of_the_kind_that_it_shows(tmp_path):
    for name, label in {"a": classes(1), "b": classes(1, 2), "c": classes(4)}.items():
        save(tree(tmp_path, f"images/{name}.jpg") / f"labels/{name}.png", label)
    assert labels(training_cases(tmp_path, ANATOMY)) == {"b": {"artery_vein": "b.png"}, "c": {"disc": "c.png"}}


def test_a_final_label_of_the_anatomy_serves_vessel_training(tmp_path):
    label = cv2.circle(np.zeros(SHAPE, np.uint8), (30, 16), 12, 4, -1)
    disc, vessels = label == 4, classes(1, 2, 3) > 0
    label[vessels] = classes(1, 2, 3)[vessels]
    save(tree(tmp_path, "a.jpg") / "labels/final/a.png", label)
    [case] = training_cases(tmp_path)
    assert np.array_equal(read_vessels(case.labels, np.ones(SHAPE, bool)), vessels)
    assert np.count_nonzero(read_disc(case.labels, SHAPE) ^ disc) < 0.05 * disc.sum()


def test_a_table_with_a_split_keeps_tested_subjects_out_of_training(tmp_path):
    (tmp_path / "t.csv").write_text("path,label,subject,Split\na,la,1,Train\nb,lb,1,TEST\nc,lc,2,val\nd,ld,3,\n")
    cases = training_cases(tmp_path / "t.csv")
    assert [(case.id, case.split) for case in cases] == [("c", "validation"), ("d", None)]
    assert [case.id for case in scoring_cases(tmp_path / "t.csv")] == ["b"]


def test_the_public_anatomy_labels_are_found_as_listed(real_data):
    with (real_data / "anatomy.csv").open() as file:
        rows = list(csv.DictReader(file))
    tested = scoring_cases(real_data / "anatomy.csv", ANATOMY)
    assert [case.input for case in tested] == [row["image"] for row in rows if row["split"] == "test"]
    listed = {real_data / row["image"]: real_data / row["artery_vein"] for row in rows if row["artery_vein"]}
    cases = training_cases([real_data / "HRF", real_data / "LES-AV"], ["artery_vein"])
    assert len(cases) == 15 + 22
    assert all(case.labels["artery_vein"] == listed[case.image] for case in cases)
