import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

from retina_monai import cli
from retina_monai.errors import InputError
from retina_monai.measure.columns import METHODS, NOT_TOLD_APART
from retina_monai.report import cohort_pictures
from retina_monai.report.cohort_table import Table, mixing_warnings, split_by_camera
from retina_monai.report.flags import FLAGS
from retina_monai.store.table import write_rows
from retina_monai.workflows.measure import measure_masks
from retina_monai.workflows.report import write_report
from tests.phantoms import phantom, read_rows, save

ODD_NAME = "a #1?%20 'é&"
MARKUP = '</script><img src=x onerror="document.title=1"><!-- $\\frac$ {{ 1 }}'


@pytest.fixture
def show(browser):
    """Write a folder's report and open it. No script may fail, and nothing may be asked of a network."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("requestfailed", lambda request: "ABORTED" in request.failure or faults.append(request.url))

    def show(folder):
        write_report(folder)
        page.goto((folder / "report.html").as_uri())
        return page

    yield show
    page.close()
    assert not faults


@pytest.fixture(scope="module")
def segmented(tmp_path_factory):
    root = tmp_path_factory.mktemp("segmented")
    save(root / f"in/sub #/{ODD_NAME}.png", phantom(0)[0])
    cli.segment(str(root / "in"), out=str(root / "out"), overlay=True)
    save(root / "in/b.png", phantom(1)[0])
    save(root / "in/crop.png", phantom(2)[0][80:320, 120:360])
    (root / "in/z.png").write_text("no image")
    cli.segment(str(root / "in"), out=str(root / "out"), measure=True)
    return root / "out"


def table_folder(folder, rows):
    (folder / "run.json").write_text(json.dumps({"retina_monai_format": 1, "segmented_with": None}))
    write_rows(folder / "results.csv", rows)
    return folder


def names(page):
    return page.locator(".card b").all_text_contents()


def pictures(page):
    """Each card's address for its picture, once all have loaded."""
    script = "images => Promise.all(images.map(async i => (await i.decode(), [i.alt, i.getAttribute('src')])))"
    return dict(page.eval_on_selector_all(".card img", script))


def decoded(address):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGB")).astype(int)


def test_a_segmented_cohort(show, segmented):
    page, rows = show(segmented), read_rows(segmented / "results.csv")
    assert names(page)[0] == "z.png"
    found = pictures(page)
    assert found[f"sub #/{ODD_NAME}.png"].endswith("_overlay.jpg")
    preview, vessels = decoded(found["b.png"]), phantom(1)[1]
    is_cyan = preview[..., 2] > preview[..., 0]
    assert is_cyan[vessels].mean() > 5 * is_cyan[~vessels].mean() and preview[..., 0].max() > 150
    assert page.locator("#flag-counts tr", has_text="no_rim").locator(".count").inner_text() == "1"

    run, methods = json.loads((segmented / "run.json").read_text()), page.inner_text("#paragraph")
    assert METHODS.removesuffix(NOT_TOLD_APART) in methods and run["model"]["weights_sha256"][:12] in methods
    assert "Of 4 images, 1 could not be processed" in methods
    assert page.locator("#dictionary code").all_text_contents() == list(rows[0])
    assert "cohort table." not in page.inner_text("#dictionary")
    assert "pixels" in page.locator("#dictionary tr", has_text="mean_width_px").inner_text()
    assert {"vessel_density", "exposure", "fov_diameter_px"} <= set(page.locator(".plot b").all_text_contents())
    assert not page.locator("p.warning").count()

    page.locator(".card", has_text="b.png").locator("button").click()
    assert rows[0]["tortuosity"] in page.inner_text("#cells")
    assert page.get_attribute("#open-mask", "href") == "./b_vessels.png"


def test_previews_go_to_flagged_rows_first_and_masks_to_the_rest(show, tmp_path, monkeypatch):
    monkeypatch.setattr(cohort_pictures, "MOST_PREVIEWS", 1)
    for name, part in {ODD_NAME: np.s_[:], "crop": np.s_[80:320, 120:360]}.items():
        for folder, array in zip(("images", "masks"), phantom(0), strict=True):
            save(tmp_path / folder / f"{name}.png", array[part])
    measure_masks([tmp_path / "masks"], tmp_path / "out", images=tmp_path / "images", um_per_px="30")
    page = show(tmp_path / "out")
    found = pictures(page)
    assert found["crop.png"].startswith("data:") and found[f"{ODD_NAME}.png"].startswith("./../masks/")
    methods = page.inner_text("#paragraph")
    assert "other means (2)" in methods and "one value given" in methods and "were segmented" not in methods


def test_measured_elsewhere_a_run_keeps_its_model_and_previews_and_a_tiff_shows(show, segmented, tmp_path):
    mask = save(tmp_path / "c.tif", phantom(3)[1])
    measure_masks([segmented / "b_vessels.png", mask], tmp_path / "out", images=None, um_per_px=None)
    page = show(tmp_path / "out")
    found, methods = pictures(page), page.inner_text("#paragraph")
    assert np.ptp(decoded(found["b.png"]), axis=2).max() > 100
    assert np.array_equal(decoded(found[mask.as_posix()])[..., 0] > 127, phantom(3)[1])
    assert "vessel_lite" in methods and "For 1 image the field of view was unknown" in methods


def test_a_preview_has_the_arteries_and_veins_beside_its_mask(show, tmp_path):
    photograph, vessels = phantom(0)
    is_left = np.arange(vessels.shape[1]) < 240
    masks = {"vessels": vessels, "arteries": vessels & is_left, "veins": vessels & ~is_left}
    for layer, mask in masks.items():
        save(tmp_path / f"masks/a_{layer}.png", mask)
    images = save(tmp_path / "images/a.png", photograph).parent
    measure_masks([tmp_path / "masks"], tmp_path / "out", images=images, um_per_px=None)
    (preview,) = map(decoded, pictures(show(tmp_path / "out")).values())
    assert np.median(preview[masks["arteries"]][:, 0]) > 200 < np.median(preview[masks["veins"]][:, 2])


def test_sorting_filtering_and_paging(show, tmp_path):
    ages = np.random.default_rng(0).permutation(2000)
    rows = [{"input": f"eye{n}", "status": "ok", "camera": "AB"[n % 2], "age": int(age)} for n, age in enumerate(ages)]
    rows[1500] |= {"status": "failed", "age": None}
    rows[700] |= {"status": "flagged", "flags": "dark blurred"}
    rows[701] |= {"status": "flagged", "flags": "dark_rim"}
    page = show(table_folder(tmp_path, rows))
    assert names(page)[:4] == ["eye1500", "eye700", "eye701", "eye0"] and len(names(page)) == 24
    assert "mixes 2 cameras: A, B" in page.inner_text("p.warning")

    by_age = [row["input"] for row in sorted(rows, key=lambda row: np.inf if row["age"] is None else row["age"])]
    page.select_option("[name=column]", label="age")
    page.click("#next")
    assert names(page) == by_age[24:48]
    page.select_option("[name=direction]", label="falling")
    assert names(page) == by_age[-2:-26:-1]
    page.fill("#page", "999")
    page.press("#page", "Enter")
    assert names(page)[-1] == "eye1500"

    page.fill("[name=least]", "95")
    page.fill("[name=most]", "105")
    page.select_option("select[name=group]", label="B")
    assert set(names(page)) == {row["input"] for row in rows[1::2] if 95 <= row["age"] <= 105}
    page.click("button[value=dark]")
    assert names(page) == ["eye700"]
    page.click("button[value=ok]")
    page.fill("[name=text]", "EYE150")
    page.select_option("[name=column]", label="input")
    assert names(page) == ["eye150", *(f"eye{n}" for n in range(1501, 1510))]


def test_users_text_stays_text(show, tmp_path):
    row = {"input": MARKUP, "status": "failed", "message": MARKUP, "camera": MARKUP, MARKUP: "007", "note": "=1+1"}
    page = show(table_folder(tmp_path, [row]))
    page.click(".card button")
    assert page.locator("#cells td").all_text_contents() == [MARKUP, "failed", MARKUP, "007", "=1+1", MARKUP]
    assert page.locator(".plot b").all_text_contents() == [MARKUP] and MARKUP in page.inner_text("#group-counts")
    assert not page.locator("img[src=x]").count()


def test_the_place_and_the_filters_outlive_escape_and_a_reload(show, tmp_path):
    rows = [{"input": f"{n} {ODD_NAME}", "status": "flagged", "flags": "no_rim", "age": n} for n in range(113)]
    page = show(table_folder(tmp_path, [*rows, {"input": "fine", "status": "ok"}]))
    page.click("button[value=flagged]")
    page.select_option("[name=column]", "age")
    page.fill("#page", "3")
    page.press("#page", "Enter")
    page.click(".card:last-child button")
    page.click("#after")
    page.keyboard.press("ArrowRight")
    page.reload()
    assert page.inner_text("#position") == "74 of 113" and page.inner_text("#title") == rows[73]["input"]
    assert FLAGS["no_rim"].advice in page.inner_text("#flags") and FLAGS["no_rim"].meaning in page.inner_text("body")
    page.keyboard.press("Escape")
    page.wait_for_selector(".card button:focus")
    page.reload()
    assert page.inner_text("#shown") == "113 of 114 images; page 4 of 5" and names(page)[1] == rows[73]["input"]


def test_a_narrow_window_has_the_table_below_the_picture(show, segmented):
    page = show(segmented)
    page.set_viewport_size({"width": 640, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 640
    page.locator(".card", has_text="b.png").locator("button").click()
    picture, table = (page.locator(name).bounding_box() for name in ("#large", "#cells"))
    assert table["y"] > picture["y"] + picture["height"] and table["width"] > 580
    assert page.locator("#cells tr", has_text="large_vessel_width_fov").bounding_box()["height"] < 35


def test_a_search_finds_the_subject_and_no_other(show, tmp_path):
    rows = [
        {"input": "0972_OD.jpg", "subject": "0972", "patient_id": "55"},
        {"input": "0038_OD.jpg", "subject": "0038", "message": "contrast is 0.0972", "age": 55},
        {"input": "10972_0038.jpg", "subject": "10972", "patient_id": "155"},
        {"input": "x_0777.jpg", "subject": "P1"},
        {"input": "x_07771.jpg", "subject": "P12"},
    ]
    page = show(table_folder(tmp_path, [row | {"status": "ok"} for row in rows]))
    for text, row in {"0972": 0, "0038 ": 1, "55": 0, "0777": 3, "p1": 3, "Contrast": 1}.items():
        page.fill("[name=text]", text)
        assert names(page) == [rows[row]["input"]], text


def test_duplicates_are_marked_and_counted_once(show, tmp_path):
    rows = [{"input": name, "status": "flagged", "flags": "no_rim", "exposure": 0.1} for name in "abcd"]
    rows[2]["duplicate_of"] = rows[3]["duplicate_of"] = "a"
    rows += [{"input": "e", "status": "ok", "exposure": 0.9, "decision": "Rejected"}]
    page = show(table_folder(tmp_path, rows))
    assert page.locator("td.count").all_text_contents() == [*"021", *"012", "3", "2"]
    assert "n = 2" in page.inner_text(".plot") and "Of 3 images" in page.inner_text("#paragraph")
    assert page.locator(".card .duplicate").count() == 2
    for button, expected in {"2 duplicates": "cd", "flagged": "ab", "rejected": "e"}.items():
        page.locator(".summary button", has_text=button).click()
        assert names(page) == list(expected)


def test_field_sizes_stand_in_for_cameras():
    diameters = ["943", "944", "949", "1001", "1004", "1033", "1033", "1034", "1034", "500", "", "944"]
    columns = {"fov_diameter_px": diameters, "flags": [""] * 9 + ["no_rim", "", ""], "camera": [""] * 11 + ["CR-2"]}
    table = Table(columns | {"status": ["ok"] * 12})
    assert split_by_camera(table).counts() == {
        "field of about 1034 px": 4,
        "field of about 944 px": 3,
        "field of about 1002 px": 2,
        "camera unknown": 2,
        "CR-2": 1,
    }
    (warning,) = mixing_warnings(table)
    assert "3 field sizes" in warning


def test_the_smallest_of_many_cameras_are_pooled():
    cameras = [*"abcdefghij", "j"]
    counts = split_by_camera(Table({"status": ["ok"] * 11, "camera": cameras})).counts()
    assert counts == {"j": 2, **dict.fromkeys("abcdef", 1), "3 smaller groups": 3}


def test_wrong_folders_and_a_strangers_page(tmp_path):
    with pytest.raises(InputError, match="not a result folder"):
        write_report(tmp_path)
    table_folder(tmp_path, [{"input": "a", "status": "failed"}])
    assert write_report(tmp_path) == write_report(tmp_path)
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="would be replaced"):
        write_report(tmp_path)
    (tmp_path / "report.html").unlink()
    (tmp_path / "results.csv").write_text("input;status\na;ok\n")
    with pytest.raises(InputError, match="not as it was written"):
        write_report(tmp_path)
