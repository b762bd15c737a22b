import pytest
from hypothesis import given
from hypothesis import strategies as st

from retina_monai.bundle.typed import as_typed
from retina_monai.core.numbers import positive_number, read_number, whole_number
from retina_monai.errors import InputError


@pytest.mark.parametrize(
    "text", ["1380", "1,380", "1.380", "1 380", "1\u202f380", "1'380", "1.380,0", "1,380.00", "1.38e3", 1380.0]
)
def test_a_diameter_is_read_however_it_is_written(text):
    assert positive_number("fov_diameter_px", text) == 1380


@pytest.mark.parametrize(
    ("name", "text", "number"),
    [("um_per_px", "58,8", 58.8), ("um_per_px", "6,125", 6.125), ("fov_diameter_px", "812.345", 812.345)],
)
def test_decimals_stay_decimals(name, text, number):
    assert positive_number(name, text) == number


@pytest.mark.parametrize(
    ("value", "complaint"),
    [("2,000", "could mean 2 or 2000"), ("2.000", "could mean"), ("2,5", "whole"), (0.5, "whole")]
    + [(value, "above zero") for value in ("2,00,0", "nan", "1e999", "-3", "0", True, (2, 0), "2 0")],
)
def test_a_doubtful_count_is_refused(value, complaint):
    with pytest.raises(InputError, match=complaint):
        whole_number("max_steps", value)


def test_a_diameter_that_a_spreadsheet_has_misread_is_refused():
    with pytest.raises(InputError, match="at least 32"):
        positive_number("fov_diameter_px", 1.38)


@given(st.integers(1, 10**8), st.sampled_from(",. '"))
def test_a_grouped_number_is_right_or_refused(number, mark):
    try:
        assert read_number("max_steps", f"{number:,}".replace(",", mark)) == number
    except InputError:
        assert mark in ",."
        assert 1000 <= number < 10**6


def test_the_bundle_command_reads_numbers_as_typed():
    words = ["--fov_diameter_px", "1.380", "--threshold=0,4", "--max_steps", "2 000", "--channels", "16,32"]
    found = dict(as_typed(words, {"threshold": 0.5, "channels": [8, 16]}))
    assert found == {"fov_diameter_px": 1380, "threshold": 0.4, "max_steps": 2000}
