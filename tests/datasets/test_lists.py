from datetime import datetime

import openpyxl
import pytest

from retina_monai.datasets import find_photographs
from retina_monai.datasets.lists import listed_cases
from retina_monai.errors import InputError


@pytest.mark.parametrize(
    "text",
    [
        "path,subject,um_per_px,Visit\neyes/a b.jpg,007,6.5,01\n",
        "\ufeffPath;Subject;UM per px;Visit\r\neyes\\a b.jpg;007;6,5;01\r\n;;;\r\n",
        'Study 12\n\npath\tsubject\tum_per_px\tVisit\t\n "eyes/a b.jpg"\t007 \t6.5\t01\t\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "cohort.csv").write_text(text, "utf-8", newline="")
    [case] = listed_cases(tmp_path / "cohort.csv")
    assert (case.image, case.subject, case.um_per_px) == (tmp_path / "eyes/a b.jpg", "007", 6.5)
    assert case.cells == {"subject": "007", "Visit": "01"}


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"name,age\na.jpg,3\n", "no column named 'path'"),
        (b"path,note\na.jpg,left, dim\n", "line 2: more cells"),
        (b"path,age,age\na.jpg,1,2\n", "two columns named 'age'"),
        (b"path,um_per_px\na.jpg,6\nb.jpg,six\n", "line 3: um_per_px"),
        (b'path,note\na.jpg,"open\nb.jpg,x\n', "quot"),
        (b"path\n\xe9.jpg\n", "not UTF-8"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(tmp_path, data, complaint):
    (tmp_path / "cohort.csv").write_bytes(data)
    with pytest.raises(InputError, match=complaint):
        listed_cases(tmp_path / "cohort.csv")


@pytest.mark.parametrize("text", ["[]", "{", '{"training": [{"label": "a"}]}', '{"training": [], "training": []}'])
def test_a_faulty_datalist_is_refused_by_name(tmp_path, text):
    (tmp_path / "list.json").write_text(text)
    with pytest.raises(InputError, match=r"list\.json"):
        listed_cases(tmp_path / "list.json")


@pytest.mark.parametrize("header", ["File", "FILENAME", "File name", "image", "Path"])
def test_known_columns_go_by_several_names(tmp_path, header):
    (tmp_path / "t.csv").write_text(f"Camera,{header},EYE\nCanon,a.jpg,OS\nZeiss,,Right eye\n,b.jpg,OU\n")
    cases = find_photographs(tmp_path / "t.csv")
    assert [(case.input, bool(case.fault)) for case in cases] == [("a.jpg", 0), ("t.csv, line 3", 1), ("b.jpg", 0)]
    assert [tuple(case.cells.items()) for case in cases] == [
        (("camera", camera), ("eye", eye)) for camera, eye in [("Canon", "left"), ("Zeiss", "right"), ("", "OU")]
    ]


def test_path_overrides_its_other_names(tmp_path):
    (tmp_path / "t.csv").write_text("Image,path\n17,a.jpg\n")
    [case] = find_photographs(tmp_path / "t.csv")
    assert (case.input, case.cells) == ("a.jpg", {"Image": "17"})


def test_absolute_paths_do_not_bury_the_results(tmp_path):
    places = {
        "/mnt/archive/2020/study/p1/a.jpg": "p1/a.jpg",
        "/mnt/archive/2020/study/p2/a.jpg": "p2/a.jpg",
        "/home/ada/some/deep/tree/b.jpg": "b.jpg",
        r"D:\Clinic\Fundus\c.jpg": "c.jpg",
        r"\\server\share\eyes\d.jpg": "d.jpg",
        f"{tmp_path}/eyes/e.jpg": "eyes/e.jpg",
        r"eyes\..\f.jpg": "f.jpg",
    }
    (tmp_path / "t.csv").write_text("\n".join(["path", *places]))
    assert {case.input: case.place for case in find_photographs(tmp_path / "t.csv")} == places


def test_a_workbook_reads_as_its_sheet_shows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    sheet.append(["Study 12"])
    sheet.append([None, "File", "Subject", "age", "seen", "um_per_px", "HbA1c"])
    sheet.append([None, "a.jpg", 7, 61.0, datetime(2020, 3, 1), 6.125, 0.07])
    sheet.append([None, "b.jpg", None, 0.1 + 0.2, datetime(2020, 3, 1, 9, 30), None, True])
    sheet["C3"].number_format, sheet["G3"].number_format, sheet["XFD1048576"].number_format = '"P"000', "0%", "0.0"
    sheet.merge_cells("C3:C4")
    book.save(tmp_path / "t.xlsx")
    first, second = find_photographs(tmp_path / "t.xlsx")
    assert (first.image, first.um_per_px) == (tmp_path / "a.jpg", 6.125)
    assert first.cells == {"subject": "P007", "age": "61", "seen": "2020-03-01", "HbA1c": "7%"}
    assert second.cells == {"subject": "P007", "age": "0.3", "seen": "2020-03-01 09:30:00", "HbA1c": "TRUE"}


@pytest.mark.parametrize("name", ["t.xlsx", "t.xls"])
def test_what_is_no_workbook_is_refused_by_name(tmp_path, name):
    (tmp_path / name).write_text("path\na.jpg\n")
    with pytest.raises(InputError, match=name):
        find_photographs(tmp_path / name)


def test_a_row_may_name_a_mask_of_what_is_no_vessel(tmp_path):
    (tmp_path / "list.csv").write_text("path,label,Not vessel\na.jpg,a.png,spots/a.png\nb.jpg,b.png,NA\n")
    first, second = (case.as_item() for case in listed_cases(tmp_path / "list.csv"))
    assert first["not_vessel"] == tmp_path / "spots/a.png"
    assert "not_vessel" not in second
