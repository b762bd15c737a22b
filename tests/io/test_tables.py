from hypothesis import given
from hypothesis import strategies as st

from retina_monai.io.tables import read_table, write_table
from tests.phantoms import read_rows


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    cells = ["=HYPERLINK(1)", "+cmd", "-1+1", "@SUM(A1)", "-1.25", "+3", "007"]
    write_table(tmp_path / "t.csv", ["=name"], [{"=name": cell} for cell in cells])
    assert [row["'=name"] for row in read_rows(tmp_path / "t.csv")] == ["'" + cell for cell in cells[:4]] + cells[4:]


@given(st.lists(st.text('ab ,;"\né', max_size=8).map(lambda text: f"x{text}x"), min_size=1, max_size=4))
def test_any_text_survives_writing_and_reading(tmp_path_factory, notes):
    table, rows = tmp_path_factory.mktemp("t") / "t.csv", [{"path": "a.jpg", "note": note} for note in notes]
    write_table(table, ["path", "note"], rows)
    assert list(read_table(table, ["path"]).values()) == rows
