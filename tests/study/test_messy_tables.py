import pytest

from retina_monai.errors import InputError
from tests.study.cohorts import analysed, image, messy_cohort


def densities(study):
    return {row["subject"]: row["vessel_density"] for row in study.participants}


def warned(study, *words):
    return any(all(word in warning for word in words) for warning in study.warnings)


def two_groups(first=None, second=None, people=10):
    """Alike, but for the cells given."""
    cells = {"a": first or {}, "b": second or {}}
    return [image(f"{name}{n}", 0.1 + n / 100, group=name, **cells[name]) for name in cells for n in range(people)]


def test_repeats_then_eyes_then_visits_are_averaged():
    rows = [image("1", 1, eye="L", visit="v1"), image("1", 3, eye="OS", visit="V1"), image("1", 6, eye="R", visit="v1")]
    rows += [image("1", 10, eye="R", visit="v2")]
    study = analysed(rows)
    assert densities(study) == {"1": 7} and study.participants[0]["visit"] == "v1; v2"
    assert warned(study, "visits were averaged") and "visits were then averaged" in study.methods
    assert densities(analysed(rows, visit="V1")) == {"1": 4}
    assert densities(analysed(rows, eyes="right")) == {"1": 8}
    with pytest.raises(InputError, match="its visits are v1, v2"):
        analysed(rows, visit="3")


def test_visits_are_compared_within_participants_and_in_their_own_order():
    rows = [image(str(n), n + step + n % 2 / 10 * step, visit=f"month {step}") for n in range(6) for step in (12, 6)]
    study = analysed(rows, by="visit")
    (found,) = study.differences
    assert (found["group"], found["test"], found["n_both"]) == ("month 12", "paired t-test", 6)
    assert len(study.participants) == 12 and warned(study, "several groups") and "paired t-test" in study.methods


def test_the_found_eye_stands_in_only_where_none_is_stated():
    rows = [image("1", 1, eye_found="R"), image("1", 2, eye_found="L"), image("2", 3, eye="right", eye_found="L")]
    study = analysed([*rows, image("3", 4)], eyes="right")
    assert densities(study) == {"1": 1, "2": 3}
    assert (study.flow[0]["other_eye"], study.flow[0]["eye_unknown"]) == (1, 1)
    assert warned(study, "other one", "2.jpg") and "For 1 image, laterality was not stated" in study.methods
    assert [row["group"] for row in analysed(rows[:2], by="eye").groups] == ["left", "right"]


def test_subjects_are_text_and_those_that_look_alike_are_named():
    study = analysed([image("007", 1), image("7", 2), image("70", 3), image("", 4), image("NA", 5)])
    assert densities(study) == {"007": 1, "7": 2, "70": 3}
    assert warned(study, "'007' and '7' count as different") and warned(study, "want of a subject: 3.jpg, 4.jpg")


@pytest.mark.parametrize(
    ("cells", "groups"),
    [
        (["Type 2", "type_2", "TYPE2", "Type 2", "Healthy"], ["Healthy", "Type 2"]),
        (["1", "1.0", "1", "10", "2", "-1"], ["-1", "1", "2", "10"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["mild", "none", "N/A", "-", ""], ["none", "mild"]),
        (["+", "-", "APOE+", "APOE-"], ["+", "-", "APOE+", "APOE-"]),
    ],
)
def test_groups_are_read_as_people_write_them(cells, groups):
    study = analysed([image(str(n), Group=cell) for n, cell in enumerate(cells)], by="group")
    assert [row["group"] for row in study.groups] == groups


def test_a_misspelt_group_of_one_is_named_and_not_tested():
    rows = [image(str(n), n, group=name) for n, name in enumerate(["male"] * 8 + ["female"] * 8 + ["femle"])]
    study = analysed(rows, by="group")
    assert warned(study, "'femle' is kept apart from 'female'") and not warned(study, "'male' is kept")
    assert [row["p"] is None for row in study.differences] == [True, False, True]
    assert "The number of tests was 1:" in study.methods


def test_a_participant_without_a_group_keeps_a_row_and_enters_no_test():
    study = analysed([*two_groups(), image("x", 9), image("a0", 9)], by="group")
    assert densities(study)["x"] == 9 and densities(study)["a0"] == 0.1
    assert [row["n"] for row in study.groups] == [10, 10]
    ungrouped = study.flow[2]
    assert (ungrouped["group"], ungrouped["no_group"], ungrouped["images_used"]) == ("(no group)", 1, 1)


def test_a_copy_of_a_rejected_image_stays_out_and_one_of_a_stranger_is_named():
    rows = [image("1", 1, decision="Rejected"), image("1", 1, duplicate_of="0.jpg"), image("2", 2)]
    rows += [image("3", 2, duplicate_of="2.jpg")]
    study = analysed(rows)
    assert densities(study) == {"2": 2} and warned(study, "two subjects: 2.jpg and 3.jpg.")
    rows[2]["decision"], rows[3]["decision"] = "rejected", "accepted"
    study = analysed(rows)
    assert densities(study) == {"3": 2} and not warned(study, "two subjects")


def test_a_tables_column_is_found_though_ours_has_its_name():
    study = analysed([image("1", cohort_status="case"), image("2", cohort_status="control")], by="status")
    assert [row["group"] for row in study.groups] == ["control", "case"]


@pytest.mark.parametrize(
    ("first", "second", "what"),
    [
        ({"camera": "Canon"}, {"camera": "Topcon"}, "camera"),
        ({}, {"sharpness": 0.6}, "image quality"),
        ({"width_method": "mask"}, {"width_method": "photograph"}, "source of widths"),
        ({"centring": "disc"}, {"centring": "macula"}, "centring"),
        ({"avr": 0.7}, {}, "the share of empty values"),
        ({"edited": "vessels"}, {}, "the share of corrected masks"),
    ],
)
def test_groups_that_differ_in_more_than_their_eyes_get_a_warning(first, second, what):
    study = analysed(two_groups(first, second), by="group")
    assert sum("The groups differ" in warning for warning in study.warnings) == 1
    assert warned(study, f"The groups differ in {what}") and f"also differed in {what}" in study.methods


def test_an_uneven_loss_of_images_gets_a_warning():
    rows = two_groups(people=30) + [image(f"lost{n}", group="b", status="flagged") for n in range(10)]
    assert warned(analysed(rows, by="group"), "share of images left out", "0% in a, 25% in b")


def test_groups_that_are_alike_seldom_get_one():
    assert not analysed(two_groups(), by="group").warnings
    assert sum(warned(analysed(messy_cohort(seed), by="group"), "groups differ") for seed in range(20)) <= 4


@pytest.mark.parametrize(
    ("rows", "design", "sentence"),
    [
        ([image("")], {}, "will not be guessed"),
        ([image("1", None)], {}, "no measurements"),
        ([image("1", age="50")], {"by": "sex"}, "no column 'sex'; its columns include subject, age"),
        ([image(str(n), age=str(n)) for n in range(100)], {"by": "age"}, "100 different values"),
        ([image("1", sex="")], {"by": "sex"}, "makes no groups"),
        ([image("1", decision="maybe")], {}, "not 'maybe'; see the rows of 0.jpg"),
        ([image("1", status="flagged")], {}, "no image is left to summarise: 1 flagged"),
        ([image("1")], {"eyes": "left"}, "which eye"),
        ([image("1")], {"eyes": "worst"}, "one of mean, right, left, best"),
        ([image("1", sharpness=None)], {"eyes": "best"}, "no quality figures"),
    ],
)
def test_what_cannot_be_summarised_is_refused_in_a_sentence(rows, design, sentence):
    with pytest.raises(InputError, match=sentence):
        analysed(rows, **design)
