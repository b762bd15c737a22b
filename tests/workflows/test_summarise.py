import sys
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import CompareMeans, DescrStatsW

from retina_monai.errors import InputError
from retina_monai.store.lock import locked
from retina_monai.study import Design
from retina_monai.workflows.summarise import summarise_folder
from tests.commands import run, segment, snapshot
from tests.phantoms import load_mask, phantom, save
from tests.study.cohorts import MEASURED, folder_of, image, messy_cohort, read, summarise


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return folder_of(tmp_path_factory.mktemp("results"), messy_cohort(0))


def by_pandas(results, eyes):
    images = read(results / "results.csv")
    is_clean = (images.status == "ok") & images.duplicate_of.isna() & images.decision.isna()
    kept = images[is_clean | ((images.decision == "accepted") & (images.status != "failed"))]
    if eyes == "best":
        kept = kept.loc[kept.groupby("subject").sharpness.idxmax()]
    elif eyes != "mean":
        kept = kept[kept.eye == eyes]
    return kept.groupby(["subject", "group", "eye"])[MEASURED].mean().groupby(["subject", "group"]).mean(), kept


@pytest.mark.parametrize("eyes", ["mean", "right", "left", "best"])
def test_participants_and_the_flow_agree_with_pandas(results, eyes):
    study, (people, kept) = summarise_folder(results, None, Design("group", eyes)), by_pandas(results, eyes)
    pd.testing.assert_frame_equal(pd.DataFrame(study.participants).set_index(["subject", "group"])[MEASURED], people)
    flow = pd.DataFrame(study.flow).set_index("group")
    assert flow.images_used.to_dict() == kept.group.value_counts().to_dict() | {"(all)": len(kept)}
    assert flow.participants_used["(all)"] == len(people)
    assert flow.loc[:, "other_visit":"images_used"].sum(axis=1).tolist() == flow.images.tolist()


def test_the_files_agree_with_statsmodels(results, tmp_path):
    summarise(results, tmp_path, by="group")
    people = by_pandas(results, "mean")[0]
    pd.testing.assert_frame_equal(read(tmp_path / "participants.csv").set_index(["subject", "group"])[MEASURED], people)

    def values(name, group):
        return people[name].xs(group, level="group").dropna()

    groups, differences = read(tmp_path / "groups.csv"), read(tmp_path / "differences.csv")
    assert len(groups) == len(differences) == 9
    for row in groups.itertuples():
        own = values(row.measurement, row.group)
        truth = len(own), own.mean(), own.std(), *DescrStatsW(own).tconfint_mean(), *own.quantile([0.5, 0.25, 0.75])
        assert row[4:] == pytest.approx(truth, rel=1e-5)
    for row in differences.itertuples():
        truth = CompareMeans.from_data(values(row.measurement, row.group), values(row.measurement, row.reference))
        assert (row.p, row.df) == pytest.approx(truth.ttest_ind(usevar="unequal")[1:], rel=1e-5)
        assert (row.ci_low, row.ci_high) == pytest.approx(truth.tconfint_diff(usevar="unequal"), rel=1e-5)
    for _, family in differences.groupby("family"):
        assert family.p_holm.tolist() == pytest.approx(multipletests(family.p, method="holm")[1], rel=1e-4)
    assert "tests was 9: 6 on 2 key measurements, and 3 on 1 further" in (tmp_path / "methods.txt").read_text()
    assert Image.open(tmp_path / "figure.png").info["dpi"] == pytest.approx((300, 300), abs=0.1)


def test_only_its_own_unchanged_files_are_replaced(results, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    summarise(results, tmp_path)
    plain = snapshot(tmp_path)
    summarise(results, tmp_path, by="group")
    summarise(results, tmp_path)
    assert snapshot(tmp_path) == plain and "differences.csv" not in plain
    (tmp_path / "methods.txt").write_text("my own words")
    with pytest.raises(InputError, match=r"methods\.txt has been changed"):
        summarise(results, tmp_path)
    (tmp_path / "study.json").unlink()
    with pytest.raises(InputError, match=r"participants\.csv is not from `summarise`"):
        summarise(results, tmp_path)
    assert (tmp_path / "methods.txt").read_text() == "my own words"


def test_names_stay_text_in_the_tables_and_the_figure(tmp_path):
    names = ["=1+1", "$x^$ <b>", "糖尿病"]
    rows = [image(f"={n}", n / 10, group=names[n % 3]) for n in range(9)]
    summarise(folder_of(tmp_path / "results", rows), out := tmp_path / "study", by="group")
    assert read(out / "participants.csv").loc[0, ["subject", "group"]].tolist() == ["'=0", "'=1+1"]
    assert {"=1+1", "$x^$ <b>", "Group 3"} <= set(ElementTree.parse(out / "figure.svg").getroot().itertext())
    assert "Group 3 is 糖尿病." in (out / "methods.txt").read_text("utf-8")


def test_a_table_that_a_spreadsheet_saved_gives_the_same_study(results, tmp_path):
    saved = folder_of(tmp_path, messy_cohort(0))
    read(saved / "results.csv").to_csv(saved / "results.csv", sep=";", decimal=",", index=False)
    assert summarise_folder(saved, None, Design()).groups == summarise_folder(results, None, Design()).groups


def test_it_follows_corrections_and_reads_a_folder_that_is_in_use(tmp_path):
    def decide(*decisions):
        read(out / "results.csv").assign(decision=decisions).to_csv(out / "results.csv", index=False)

    for seed in range(2):
        save(tmp_path / f"{seed}.png", phantom(seed)[0])
    (tmp_path / "cohort.csv").write_text("path,Subject,age\n0.png,007,61\n1.png,008,45\n")
    segment(tmp_path / "cohort.csv", out=(out := tmp_path / "results"), measure=True)
    before = read(out / "results.csv").vessel_density
    decide("accepted", "accepted")
    mask = load_mask(out / "0_vessels.png")
    mask[:200] = False
    save(out / "0_vessels.png", mask)
    first, second = summarise_folder(out, None, Design()).participants
    assert (first["subject"], first["age"]) == ("007", "61")
    assert first["vessel_density"] < 0.7 * before[0] and second["vessel_density"] == pytest.approx(before[1], rel=1e-5)
    decide("accepted", "rejected")
    with locked(out):
        files = snapshot(out)
        assert summarise_folder(out, None, Design()).participants == [first]
        assert snapshot(out) == files


def test_the_command_needs_no_torch_and_guesses_no_subject(tmp_path):
    nameless = folder_of(tmp_path / "results", [image("") | {"input": "12_left.jpg"}])
    code = "import sys; sys.modules['torch'] = None; from retina_monai.cli import main; main()"
    done = run(sys.executable, "-c", code, "summarise", nameless, "--out", tmp_path / "study")
    assert done.returncode == 2 and "no `subject` column" in done.stderr and done.stderr.count("\n") == 1
    assert not (tmp_path / "study").exists()
