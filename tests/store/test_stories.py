import builtins
import shutil

import pytest
from PIL import Image

from retina_monai.errors import InputError
from retina_monai.store import Store
from retina_monai.workflows.measure import measure_masks
from retina_monai.workflows.report import write_report
from tests.commands import snapshot
from tests.phantoms import read_rows, save
from tests.store.study import Study, mask_of


@pytest.fixture
def study(tmp_path):
    study = Study(tmp_path / "study")
    study.put(p__a=1, p__b=2)
    return study


def test_a_rerun_opens_no_photograph_and_writes_nothing(study, monkeypatch):
    study.segment("p")
    before, opened, real = snapshot(study.out), [], builtins.open
    monkeypatch.setattr(builtins, "open", lambda path, *rest: opened.append(str(path)) or real(path, *rest))
    study.segment("p")
    assert study.model.calls == 0 and not [path for path in opened if path.endswith((".bmp", ".png"))]
    assert snapshot(study.out) == before


def test_another_eye_of_the_same_name_size_and_time_gets_its_own_row(study):
    study.segment("p")
    (study.root / "p").rename(study.root / "archived")
    study.put(q__a=3)
    study.segment("q")
    assert list(study.shown().values()) == [(1, 0), (2, 0), (3, 0)]


def test_a_moved_folder_takes_its_rows_along_even_the_failed(study):
    study.write("p/broken.jpg", "no image")
    before = study.segment("p")
    (study.root / "p").rename(study.root / "q")
    assert study.segment("q") == before
    assert study.model.calls == 1


def test_a_copied_project_is_done_but_a_copied_photograph_is_a_duplicate(study, tmp_path):
    before = study.segment("p")
    copy = Study(shutil.copytree(study.root, tmp_path / "copy"))
    assert copy.segment("p") == before and copy.model.calls == 0
    study.correct("a_vessels.png", 1, 5)
    study.put(q__again=1)
    assert study.segment("q")[2]["duplicate_of"] == "a.bmp"
    assert study.shown() == {"a.bmp": (1, 5), "b.bmp": (2, 0), "again.bmp": (1, 5)}


def test_a_reused_memory_card_keeps_the_earlier_batch(study):
    study.segment("p")
    study.put(p__a=3)
    (study.root / "p/b.bmp").unlink()
    for _ in range(2):
        study.segment("p")
        assert study.shown() == {"a.bmp (earlier)": (1, 0), "b.bmp": (2, 0), "a.bmp": (3, 0)}
    assert study.rows()[2]["mask"] == "a_vessels.png"


def test_a_replaced_photograph_retires_until_it_is_back_or_forgotten(study):
    study.segment("p")
    study.correct("a_vessels.png", 1, 5)
    study.type("grader", {"a.bmp": "good"})
    study.put(p__a=3)
    assert not study.segment("p")[0].get("grader") and study.shown()["a.bmp"] == (3, 0)
    assert [row["grader"] for row in read_rows(study.out / "records/retired/results.csv")] == ["good"]
    study.put(p__back=1)
    assert study.segment("p")[2]["grader"] == "good" and study.shown()["back.bmp"] == (1, 5)
    (study.root / "p/back.bmp").unlink()
    study.segment("p")
    shutil.rmtree(study.out / "records/retired")
    study.segment("p")
    assert not study.files_with("back.bmp")


def test_the_same_pixels_in_another_file_keep_the_correction_and_the_cells(study):
    study.segment("p")
    study.correct("a_vessels.png", 1, 5)
    study.type("grader", {"a.bmp": "good"})
    Image.open(study.root / "p/a.bmp").save(study.root / "p/a.bmp", "PNG")
    assert study.segment("p")[0]["grader"] == "good" and study.shown()["a.bmp"] == (1, 5)


def test_a_row_waits_for_a_drive_that_is_unplugged(study):
    study.write("t.csv", "path", "p/a.bmp")
    study.segment("t.csv")
    study.correct("p/a_vessels.png", 1, 5)
    (study.root / "p").rename(study.root / "away")
    assert study.segment("t.csv")[0]["status"] == "failed"
    (study.root / "away").rename(study.root / "p")
    study.segment("t.csv")
    assert study.shown() == {"p/a.bmp": (1, 5)} and study.model.calls == 0


@pytest.mark.parametrize("has_moved", [False, True])
def test_a_participant_and_a_column_leave_every_file(study, has_moved):
    study.put(p__Bo__eye=3)
    study.write("p/t.csv", "path,name,group", "a.bmp,Ada Example,control", "Bo/eye.bmp,Bo Example,control")
    study.segment("p/t.csv", overlay=True)
    study.correct("Bo/eye_vessels.png", 3, 5)
    study.type("note", {"Bo/eye.bmp": "Bo Example has moved away"})
    write_report(study.out)
    folder = (study.root / "p").rename(study.root / "q").name if has_moved else "p"
    study.write(f"{folder}/t.csv", "path,group", "a.bmp,diabetic")
    assert [row["group"] for row in study.segment(f"{folder}/t.csv")] == ["diabetic"]
    assert not study.files_with("Example") and not study.files_with("Bo/") and not (study.out / "Bo").exists()
    study.write(f"{folder}/t.csv", "path", "Bo/eye.bmp")
    study.segment(f"{folder}/t.csv")
    assert study.shown() == {"Bo/eye.bmp": (3, 5)}


def test_a_tables_cells_and_scale_outlast_a_run_on_its_folder(study):
    study.write("p/t.csv", "path,subject,um_per_px", "a.bmp,007,30")
    study.segment("p/t.csv")
    assert [(row["subject"], row["um_per_px"]) for row in study.segment("p")] == [("007", "30"), ("", "")]


def test_a_file_listed_twice_and_rows_without_a_path_stay_apart(study):
    study.write("p/t.csv", "path,visit", "a.bmp,1", "a.bmp,2", ",3", ",4")
    rows = study.segment("p/t.csv")
    assert [row["visit"] for row in rows] == list("1234") and len({row["input"] for row in rows}) == 4
    study.type("note", {rows[2]["input"]: "ask again"})
    assert [row["note"] for row in study.segment("p/t.csv")] == ["", "", "ask again", ""]


def test_typed_cells_survive_a_spreadsheet_and_the_tables_own_are_not_taken_from_it(study):
    study.write("p/t.csv", "path,subject", "a.bmp,007", "b.bmp,")
    study.segment("p/t.csv")
    for column, cells in {
        "note": {"a.bmp": "=1+1"},
        "subject": {"b.bmp": "8"},
        "decision": {"b.bmp": "rejected"},
    }.items():
        study.type(column, cells)
        rows = study.segment("p/t.csv")
    assert [(row["subject"], row["note"], row["decision"]) for row in rows] == [
        ("007", "'=1+1", ""),
        ("8", "", "rejected"),
    ]
    study.write("p/t.csv", "path,subject", "a.bmp,007", "b.bmp,009")
    assert [study.segment("p/t.csv")[1][name] for name in ("subject", "typed_subject")] == ["009", "8"]


def test_typed_cells_that_belong_to_no_row_stop_the_run(study):
    study.segment("p")
    study.write("results/results.csv", "input,note", "a.bmp,good", "stranger.bmp,poor")
    before = (study.out / "results.csv").read_bytes()
    with pytest.raises(InputError, match=r"line 3: 'stranger.bmp' is none"):
        study.segment("p")
    assert (study.out / "results.csv").read_bytes() == before


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: bytes(len(data)), lambda data: data[:50]])
def test_what_a_power_cut_leaves_is_made_again(study, damage):
    study.segment("p", overlay=True, probability=True)
    study.correct("b_vessels.png", 2, 5)
    study.type("note", {"a.bmp": "good"})
    rows, shown = study.segment("p"), study.shown()
    for path in [*study.out.glob("[ab]_*"), study.out / "run.json"]:
        path.write_bytes(damage(path.read_bytes()))
    (study.out / "results.csv").write_bytes(b"")
    assert study.segment("p", overlay=True, probability=True) == rows and study.shown() == shown
    assert all(Image.open(path).convert("L") for path in study.out.glob("[ab]_*"))


def test_a_mask_that_was_only_saved_again_is_no_correction_and_one_can_be_undone(study):
    study.segment("p")
    study.correct("a_vessels.png", 1, 0)
    study.correct("b_vessels.png", 2, 5)
    assert [row["edited"] for row in study.segment("p")] == ["", "vessels"]
    for path in [study.out / "b_vessels.png", *study.out.glob("records/corrections/*")]:
        path.unlink()
    assert [row["edited"] for row in study.segment("p")] == ["", ""] and study.shown()["b.bmp"] == (2, 0)


def test_a_correction_that_cannot_be_used_fails_its_row_and_is_left_alone(study):
    study.segment("p")
    wrong = save(study.out / "a_vessels.png", mask_of(1)[:40]).read_bytes()
    assert "48 x 40" in study.segment("p")[0]["message"]
    assert (study.out / "a_vessels.png").read_bytes() == wrong


def test_a_correction_counts_in_another_inputs_run_when_its_photograph_is_gone(study):
    study.segment("p", overlay=True, measure=True)
    study.correct("a_vessels.png", 1, 5)
    shutil.rmtree(study.root / "p")
    study.put(q__c=3)
    assert float(study.segment("q")[0]["vessel_density"]) == pytest.approx(7 / 48**2, rel=1e-4)
    assert [path.name for path in study.out.glob("*_overlay.jpg")] == ["b_overlay.jpg"]
    (study.out / "b_vessels.png").unlink()
    assert [(row["status"], row["mask"]) for row in study.segment("q")][1] == ("failed", "")


def test_a_final_label_is_a_correction_until_the_mask_is_corrected_again(study):
    study.segment("p")
    save(study.root / "p/labels/final/a.png", mask_of(1, 5))
    assert study.segment("p/a.bmp")[0]["edited"] == "vessels" and study.shown()["a.bmp"] == (1, 5)
    study.correct("a_vessels.png", 1, 6)
    study.segment("p")
    assert study.shown()["a.bmp"] == (1, 6)
    save(study.root / "p/labels/final/a.png", mask_of(1, 7))
    write_report(study.out)
    assert study.shown()["a.bmp"] == (1, 7)
    assert "1 image were corrected" in (study.out / "report.html").read_text()
    study.put(p__a=3)
    study.segment("p")
    assert study.shown()["a.bmp"] == (3, 0)


def test_a_busy_folder_is_refused_but_can_be_read(study):
    study.segment("p")
    with Store.open(study.out):
        with pytest.raises(InputError, match="another run"):
            study.segment("p")
        assert measure_masks([study.out], study.root / "m", images=None, um_per_px=None).statuses.total() == 2


def test_typed_cells_stay_in_a_table_of_measure(study):
    study.segment("p")
    results, study.out = study.out, study.root / "m"
    measure_masks([results], study.out, images=None, um_per_px=None)
    study.type("note", {"b.bmp": "good"})
    measure_masks([results], study.out, images=None, um_per_px=None)
    assert [row["note"] for row in study.rows()] == ["", "good"]
    with pytest.raises(InputError, match="would be lost"):
        measure_masks([results / "a_vessels.png"], study.out, images=None, um_per_px=None)


def test_names_that_would_clash_with_the_folder_itself(study):
    study.put(**{"p__records__transit__c": 3, "p__" + "x" * 250: 4, "p__results.csv__d": 5})
    for _ in range(2):
        study.segment("p")
        assert sorted(study.shown().values()) == [(number, 0) for number in range(1, 6)]
