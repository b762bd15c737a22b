"""Inputs that move, overlap, shift and come back."""

import shutil
from unittest import mock

import pytest

from retina_monai.store.table import OWN_COLUMNS
from retina_monai.workflows.measure import measure_masks
from tests.store.study import Study


@pytest.fixture
def study(tmp_path):
    study = Study(tmp_path / "study")
    study.put(p__a=1, p__b=2, p__c=3)
    return study


def table(study, names, name="t.csv", folder="p"):
    study.write(name, "path,name", *(f"{folder}/{letter}.bmp,{letter}Example" for letter in names))


def notes(study):
    return {row.get("name") or row["input"]: row["note"] for row in study.rows()}


@pytest.fixture
def noted(study):
    table(study, "abc")
    study.segment("t.csv")
    study.type("note", {f"p/{letter}.bmp": f"about {letter}" for letter in "abc"})
    study.segment("t.csv")
    return study


def moved(study):
    return Study(study.root.rename(study.root.with_name("moved")))


@pytest.mark.parametrize("line", ["p/c.bnp,cExample", ",cExample", "elsewhere/c.bmp,cExample"])
def test_a_path_that_is_wrong_for_a_while_loses_nothing(noted, line):
    before = noted.rows()
    noted.write("t.csv", "path,name", "p/a.bmp,aExample", "p/b.bmp,bExample", line)
    assert [row["status"] for row in noted.segment("t.csv")] == ["ok", "ok", "failed"]
    table(noted, "abc")
    assert noted.segment("t.csv") == before and noted.model.calls == 0


def test_a_link_that_is_gone_for_a_while_loses_nothing(study):
    (study.root / "link").symlink_to("p")
    study.write("t.csv", "path", "link/a.bmp")
    study.segment("t.csv")
    study.type("note", {"link/a.bmp": "good"})
    (study.root / "link").unlink()
    assert study.segment("t.csv")[0]["status"] == "failed"
    (study.root / "link").symlink_to("p")
    assert study.segment("t.csv")[0]["note"] == "good" and study.model.calls == 0


@pytest.mark.parametrize("path", ["", "p/a.bmp"])
def test_typed_cells_stay_with_their_participant_when_lines_shift(study, path):
    study.write("t.csv", "path,name", f"{path},Bo", f"{path},Cy")
    study.type("note", {row["input"]: f"about {row['name']}" for row in study.segment("t.csv")})
    study.write("t.csv", "path,name", f"{path},Cy")
    study.segment("t.csv")
    assert notes(study) == {"Cy": "about Cy"}


def test_a_moved_project_is_the_same_project(noted):
    study = moved(noted)
    (study.root / "p/a.bmp").rename(study.root / "away")
    table(study, "a")
    assert [(row["status"], row["note"]) for row in study.segment("t.csv")] == [("failed", "about a")]
    assert not study.files_with("bExample")


def test_a_moved_projects_folder_is_followed_and_measured_from_its_photographs(study):
    study.segment("p")
    study = moved(study)
    measure_masks([study.out], study.out, images=None, um_per_px=None)
    study.correct("a_vessels.png", 1, 5)
    (study.root / "p/c.bmp").unlink()
    study.put(p__b=7)
    study.segment("p")
    assert study.shown() == {"a.bmp": (1, 5), "b.bmp": (7, 0)}


def test_a_copy_of_a_project_takes_either_set_of_photographs(noted, tmp_path):
    copy = Study(shutil.copytree(noted.root, tmp_path / "copy"))
    assert len(copy.segment(noted.root / "p")) == len(copy.segment("p")) == 3
    copy.write("t.csv", "path", "p/a.bmp", "p/b.bmp", "p/c.bmp")
    copy.segment("t.csv")
    assert not copy.files_with("Example")


def test_a_renamed_table_retires_what_it_has_lost(noted):
    (noted.root / "t.csv").unlink()
    table(noted, "ab", name="t2.csv")
    assert len(noted.segment("t2.csv")) == 2 and not noted.files_with("cExample")
    table(noted, "abc", name="t2.csv")
    assert noted.segment("t2.csv")[2]["note"] == "about c"


def test_another_table_that_shares_a_photograph_removes_nothing(noted):
    (noted.root / "t.csv").unlink()
    table(noted, "a", name="subgroup.csv")
    assert len(noted.segment("subgroup.csv")) == 3


@pytest.mark.parametrize("first", [["p/a.bmp", "p/b.bmp", "p/c.bmp"], ["p"]])
def test_a_folder_stands_for_what_is_in_it(study, first):
    study.segment(*first)
    (study.root / "p/c.bmp").unlink()
    assert len(study.segment(".")) == 2


@pytest.mark.parametrize("inputs", [["p"], ["p/a.bmp", "p/b.bmp", "p/c.bmp"]])
def test_a_reused_card_with_a_broken_file_keeps_the_earlier_batch(study, inputs):
    study.type("note", {study.segment(*inputs)[0]["input"]: "first batch"})
    study.put(p__b=4, p__c=5)
    study.write("p/a.bmp", "no image")
    assert [row["note"] for row in study.segment(*inputs)] == ["first batch", "", "", "", "", ""]
    assert list(study.shown().values()) == [(1, 0), (2, 0), (3, 0), None, (4, 0), (5, 0)]
    study.put(p__a=1, p__b=2, p__c=3)
    assert [row["mask"] for row in study.segment(*inputs) if "earlier" not in row["input"]] == [
        f"{name}_vessels.png" for name in "abc"
    ]


def test_a_row_leaves_when_its_photograph_its_files_and_its_line_are_all_deleted(study):
    study.segment("p")
    study.put(q__d=4)
    shutil.rmtree(study.root / "p")
    (study.out / "a_vessels.png").unlink()
    study.write("results/results.csv", "input", "c.bmp")
    assert [row["input"] for row in study.segment("q")] == ["b.bmp", "c.bmp", "d.bmp"]


def test_a_table_that_was_open_during_a_run_brings_no_name_back(noted):
    stale = (noted.out / "results.csv").read_bytes()
    noted.write("t.csv", "path", "p/a.bmp", "p/b.bmp", "p/c.bmp")
    noted.segment("t.csv")
    (noted.out / "results.csv").write_bytes(stale.replace(b"about a", b"typed late"))
    assert noted.segment("t.csv")[0]["note"] == "typed late" and not noted.files_with("Example")


def test_its_cells_go_to_their_photographs_whatever_their_names_are_now(study):
    study.segment("p")
    study.type("note", {"a.bmp": "about 1"})
    stale = (study.out / "results.csv").read_bytes()
    study.put(p__a=2, p__b=1)
    study.segment("p")
    (study.out / "results.csv").write_bytes(stale)
    study.segment("p")
    assert notes(study) == {"a.bmp": "", "b.bmp": "about 1", "c.bmp": ""}


def test_a_scale_from_measure_stays_until_another_is_given(study):
    study.segment("p/a.bmp", um_per_px=50)
    measure_masks([study.out], study.out, images=None, um_per_px="60")
    assert study.segment("p/a.bmp", um_per_px=50)[0]["um_per_px"] == "50"
    study.segment("p/a.bmp")
    measure_masks([study.out], study.out, images=None, um_per_px="60")
    assert study.segment("p/a.bmp", probability=True)[0]["um_per_px"] == "60"


def test_a_typed_column_outlasts_a_version_that_takes_its_name(study):
    with mock.patch.dict(OWN_COLUMNS):  # unlike monkeypatch, it restores the order
        del OWN_COLUMNS["gradable"]
        study.segment("p")
        study.type("gradable", {"a.bmp": "yes", "b.bmp": "no"})
        study.segment("p")
    study.type("gradable", {"c.bmp": "barely"})
    for _ in range(2):
        assert [row["typed_gradable"] for row in study.segment("p")] == ["yes", "no", "barely"]
        study.type("note", {})
