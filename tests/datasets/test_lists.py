import pytest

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
