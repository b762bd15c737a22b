import shutil

import numpy as np
import pytest

from retina_monai.errors import InputError
from retina_monai.io.tables import write_table
from retina_monai.measure import knudtson
from tests.commands import snapshot
from tests.measure import eyes
from tests.phantoms import load_mask, save
from tests.review import clinic
from tests.review.clinic import reviewed, rows

WIDEST_ARTERY, WIDEST_VEIN = (vessels[0][0].mean() for vessels in (clinic.ARTERIES, clinic.VEINS))


def outputs(out):
    return {name: data for name, data in snapshot(out).items() if not name.startswith("records/")}


def test_the_six_widest_are_shown_and_the_equivalents_follow_a_click(out):
    with reviewed(out) as page:
        entered = [one["width"] for one in page.segments() if one["entered"] and one["kind"] == "arteries"]
        assert sorted(entered) == pytest.approx(sorted(eyes.ARTERIES[:6]), rel=0.08)
        cells = page.do("turn", segments=[page.nearest(WIDEST_ARTERY)])
    assert float(cells["crae_px"]) == pytest.approx(knudtson(eyes.ARTERIES[1:], 0.88), rel=0.05)
    assert float(cells["crve_px"]) == pytest.approx(knudtson([16, 14, 12, 12, 10, 9], 0.95), rel=0.05)
    assert cells["edited"] == "arteries veins" and rows(out)["a.png"].items() <= cells.items()


def test_every_change_outlives_a_kill_and_a_rerun_and_is_undone_to_the_byte(out, segmented):
    before = outputs(out)
    with reviewed(out, is_killed=True) as page:
        page.do("turn", segments=[page.nearest(WIDEST_ARTERY)])
        page.do("remove", segments=[page.nearest(WIDEST_VEIN)])
        page.do("disc", to=None)
        page.do("disc", to={"x": 510, "y": 490, "diameter": 130})
        page.do("fovea", to={"x": 850, "y": 520})
        cells = page.do("decide", decision="rejected", reason=" =blur\n")
    assert [cells[name] for name in ("fovea_x_px", "eye_found", "decision_reason")] == ["850", "L", "=blur"]
    assert cells["edited"] == "vessels arteries veins disc fovea"
    clinic.segment(segmented / "in", out, measure=True, overlay=True, fov_diameter_px=1000)  # asks the models again
    assert rows(out)["a.png"] == cells | {"decision_reason": "'=blur"}
    assert outputs(out)["a_overlay.jpg"] != before["a_overlay.jpg"]

    with reviewed(out) as page:
        for _ in range(6):
            page.do("undo")
        assert page.post("undo").status_code == 400
    after = outputs(out)
    assert {name for name in before if before[name] != after[name]} == {"results.csv", "run.json"}
    assert rows(segmented / "out")["a.png"].items() <= rows(out)["a.png"].items()


def test_a_second_tab_and_another_program_are_not_overwritten(out):
    with reviewed(out) as page:
        seen = page.client.get("/rows/1").json["version"]
        page.do("remove", segments=[page.nearest(WIDEST_VEIN)])
        late = page.post("decide", decision="accepted", version=seen)
        assert late.status_code == 409 and (late.json["cells"]["edited"], late.json["cells"]["decision"]) == (
            "vessels veins",
            "",
        )

        painted = load_mask(out / "a_veins.png") & (np.arange(eyes.SIZE) < 900)
        save(out / "a_veins.png", painted)
        assert page.post("decide", decision="accepted", version=late.json["version"]).status_code == 409
        assert page.post("undo").status_code == 400
    assert np.array_equal(load_mask(out / "a_veins.png"), painted)


def test_turned_vessels_follow_later_edits_of_the_vessel_mask(out, segmented):
    with reviewed(out) as page:
        page.do("turn", segments=[page.nearest(WIDEST_ARTERY)])
    for edge in (900, 800):
        save(out / "a_vessels.png", vessels := load_mask(out / "a_vessels.png") & (np.arange(eyes.SIZE) < edge))
        clinic.segment(segmented / "in", out)
        arteries, veins = (load_mask(out / f"a_{kind}.png") for kind in ("arteries", "veins"))
        assert np.array_equal(arteries | veins, vessels) and veins[int(WIDEST_ARTERY.imag), int(WIDEST_ARTERY.real)]


def test_an_older_table_undoes_no_decision_and_a_newer_one_may(out, tmp_path):
    def retype(table, **cells):
        table["a.png"] |= cells
        write_table(out / "results.csv", list(table["a.png"]), table.values())

    held = rows(out)
    with reviewed(out) as page:
        page.do("decide", decision="rejected", reason="blur")
        page.desk.catch_up()
        retype(held, note="mine")
    now = rows(out)
    assert [now["a.png"][name] for name in ("decision", "decision_reason", "note")] == ["rejected", "blur", "mine"]
    retype(now, decision="", decision_revision="1.0")
    with reviewed(out) as page:
        assert page.do("decide", 2, decision="accepted")["decision"] == "accepted"
    assert [row["decision"] for row in rows(out).values()] == ["", "accepted", ""]


def test_a_table_that_cannot_be_read_is_left_alone_and_stops_no_review(out):
    (out / "results.csv").write_text(broken := "input,note\nstranger.png,mine\n")
    with pytest.raises(InputError, match="stranger"), reviewed(out):
        pass
    (out / "results.csv").unlink()
    with reviewed(out) as page:
        (out / "results.csv").write_text(broken)
        assert "stranger" in page.post("decide", decision="rejected").json["trouble"]
        with pytest.raises(InputError, match="stranger"):
            page.desk.catch_up()
        assert (out / "results.csv").read_text() == broken
        (out / "results.csv").unlink()
    assert rows(out)["a.png"]["decision"] == "rejected"


def test_a_change_while_the_table_is_written_is_still_owed(out):
    with reviewed(out, is_killed=True) as page:
        page.do("decide", decision="accepted")
        calls = []

        def pace(items):
            yield from items
            calls.append(calls or page.do("decide", 2, decision="rejected"))

        page.desk.store.publish(pace)
        assert rows(out)["b.png"]["decision"] == ""
    with reviewed(out):
        pass
    assert rows(out)["b.png"]["decision"] == "rejected"


def test_without_anatomy_or_photograph_and_over_a_cohorts_decision(tmp_path):
    clinic.put(tmp_path / "in", "a")
    (tmp_path / "in/cohort.csv").write_text("path,decision\na.png,rejected\n")
    clinic.segment(tmp_path / "in/cohort.csv", out := tmp_path / "out", anatomy=False)
    shutil.rmtree(tmp_path / "in")
    with reviewed(out) as page:
        assert page.client.get("/rows/1/photograph.jpg").status_code == 404
        assert page.client.get("/rows/1/thumbnail.jpg").mimetype == "image/jpeg"
        assert page.post("turn", segments=[0]).status_code == page.post("fovea", to=None).status_code == 400
        page.do("remove", segments=[page.nearest(WIDEST_VEIN)])
        assert page.do("decide", decision="accepted")["decision"] == "accepted"
        assert page.do("undo")["decision"] == "rejected"
        page.do("decide", decision="")
    assert (rows(out)["a.png"]["decision"], rows(out)["a.png"]["edited"]) == ("", "vessels")
    assert not load_mask(out / "a_vessels.png")[int(WIDEST_VEIN.imag), int(WIDEST_VEIN.real)]
