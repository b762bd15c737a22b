import shutil
import subprocess
import sys

import numpy as np
import pytest

from retina_monai import cli
from retina_monai.bundle.locate import SHIPPED
from retina_monai.bundle.workflow import run_config
from retina_monai.errors import InputError
from retina_monai.workflows.measure import measure_masks
from tests.phantoms import disc, load_mask, phantom, read_rows, save

RETINA_PX = np.count_nonzero(disc((400, 480), (200, 240), 190))
COHORT = """path,id,note,status,um_per_px
a.png,007,=1+1,ill,30
gone.png,008,x,well,
sub/=b.png,009,"a, b",well,
sub/broken.png,010,,ill,
copy.png,011,,well,900
blank.png,012,,well,
"""


def measure(*masks, out, images=None, um_per_px=None):
    return read_rows(measure_masks(list(masks), out, images=images, um_per_px=um_per_px).table)


def but_mask(rows):
    return [[(name, cell) for name, cell in row.items() if name != "mask"] for row in rows]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".sqlite"}


@pytest.fixture(scope="module")
def segmented(tmp_path_factory):
    """One cohort in `plain`, and with --measure in `measured`."""
    root = tmp_path_factory.mktemp("segmented")
    for name, seed in {"a": 0, "sub/=b": 1, "copy": 0}.items():
        save(root / f"in/{name}.png", phantom(seed)[0])
    save(root / "in/blank.png", np.full((300, 300, 3), (190, 100, 45), np.uint8))
    (root / "in/sub/broken.png").write_text("no image")
    (root / "in/cohort.csv").write_text(COHORT)
    cli.segment(str(root / "in/cohort.csv"), out=str(root / "plain"), overlay=True, probability=True)
    cli.segment(str(root / "in/cohort.csv"), out=str(root / "measured"), measure=True)
    return root


@pytest.fixture
def moved(segmented, tmp_path):
    return shutil.copytree(segmented / "plain", tmp_path / "moved")


@pytest.fixture
def expected(segmented):
    rows = read_rows(segmented / "measured/results.csv")
    assert rows[0]["mean_width_um"] and rows[1]["status"] == "failed" and "impossible_scale" in rows[4]["flags"]
    return rows


@pytest.mark.parametrize("name", ["plain", "measured"])
def test_a_result_folder_gives_the_table_of_segment(segmented, expected, tmp_path, name):
    rows = measure(segmented / name, out=tmp_path)
    assert but_mask(rows) == but_mask(expected)
    assert (tmp_path / rows[0]["mask"]).samefile(segmented / name / "a_vessels.png")


def test_in_place_twice_changes_nothing_but_the_table(segmented, moved):
    before = snapshot(moved)
    del before[moved / "results.csv"]
    for _ in range(2):
        measure(moved, out=moved)
        assert (moved / "results.csv").read_bytes() == (segmented / "measured/results.csv").read_bytes()
    assert before.items() <= snapshot(moved).items()


def test_a_subfolder_single_masks_and_a_shell_pattern(moved, expected, tmp_path):
    assert but_mask(measure(moved / "sub", out=tmp_path / "m")) == but_mask(expected[2:4])
    assert but_mask(measure(moved / "a_vessels.png", out=tmp_path / "m")) == but_mask(expected[:1])
    rows = measure(*moved.iterdir(), moved / "a_vessels.png", out=tmp_path / "m")
    assert sorted(row["id"] for row in rows) == ["007", "009", "010", "011", "012"]


def test_a_part_in_place_keeps_the_other_rows_and_added_columns(moved, expected):
    table = moved / "results.csv"
    lines = table.read_text("utf-8").splitlines()
    table.write_text("\n".join([lines[0] + ",grader", *(line + ",JS" for line in lines[1:])]), "utf-8")
    before, rows = read_rows(table), measure(moved / "sub", out=moved)
    assert rows[2] == expected[2] | {"grader": "JS"}
    assert all(old.items() <= new.items() for old, new in zip(before[:2], rows, strict=False))
    assert len(rows) == 6 and not rows[0]["vessel_density"]


def test_a_corrected_mask_is_measured_as_it_is_and_survives_segment(segmented, moved):
    save(moved / "a_vessels.png", np.zeros((400, 480), bool))
    assert "not_measured" in measure(moved, out=moved)[0]["flags"]
    truth = phantom(0)[1]
    save(moved / "a_vessels.png", truth)
    row = measure(moved, out=moved)[0]
    assert float(row["vessel_density"]) == pytest.approx(truth.sum() / RETINA_PX, rel=0.02)
    assert "not_measured" not in row["flags"] and "no vessels" not in row["message"]
    cli.segment(str(segmented / "in/cohort.csv"), out=str(moved), measure=True)
    assert np.array_equal(load_mask(moved / "a_vessels.png"), truth)
    assert read_rows(moved / "results.csv")[0] == row


def test_a_lost_or_resized_mask_fails_until_it_is_back(segmented, moved, expected):
    (moved / "a_vessels.png").unlink()
    save(moved / "copy_vessels.png", phantom(0)[1][::2, ::2])
    rows = measure(moved, out=moved)
    assert [(rows[n]["status"], rows[n]["id"], rows[n]["tortuosity"]) for n in (0, 4)] == [
        ("failed", "007", ""),
        ("failed", "011", ""),
    ]
    assert "240 x 200" in rows[4]["message"]
    for name in ("a_vessels.png", "copy_vessels.png"):
        shutil.copy(segmented / "plain" / name, moved)
    assert measure(moved, out=moved) == expected


def test_a_run_killed_before_its_table(moved, expected, tmp_path):
    (moved / "results.csv").unlink()
    rows = measure(moved, out=tmp_path / "m")
    assert [(row["id"], row["length_px"]) for row in rows] == [(row["id"], row["length_px"]) for row in expected]


def test_the_option_gives_a_scale_where_the_cohort_table_gave_none(moved, tmp_path):
    rows = measure(moved, out=tmp_path / "m", um_per_px="25")
    for row, scale, source in ((rows[0], 30, "table"), (rows[2], 25, "option")):
        assert float(row["mean_width_um"]) == pytest.approx(scale * float(row["mean_width_px"]), rel=1e-4)
        assert row["um_per_px_source"] == source


def test_two_models_never_share_a_table(segmented, tmp_path):
    options = {"dataset_dir": segmented / "in/a.png", "output_dir": tmp_path / "other", "threshold": 0.4}
    run_config(SHIPPED / "vessel_lite", "inference", options)
    with pytest.raises(InputError, match="different models"):
        measure(tmp_path / "other", segmented / "plain", out=tmp_path / "m")


def test_no_other_table_is_replaced(segmented, moved, tmp_path):
    mask = save(tmp_path / "theirs/mask.png", phantom(0)[1])
    (tmp_path / "theirs/results.csv").write_text("mine")
    before = snapshot(tmp_path)
    for source, out in ((mask, mask.parent), (mask, moved), (segmented / "plain", moved), (mask, mask)):
        with pytest.raises(InputError):
            measure(source, out=out)
    assert snapshot(tmp_path) == before


def test_masks_without_a_field_of_view(segmented, tmp_path):
    bar = np.zeros((400, 480), bool)
    bar[100:108, 40:440] = True
    save(tmp_path / "in/bar.gif", bar)
    save(tmp_path / "in/tree.tif", phantom(0)[1])
    (tmp_path / "in/broken.png").write_text("no image")
    for path in (segmented / "plain").glob("a_*"):
        shutil.copy(path, tmp_path / "in")
    rows = {row["input"]: row for row in measure(tmp_path / "in", out=tmp_path / "in")}
    assert list(rows) == ["a_vessels.png", "bar.gif", "broken.png", "tree.tif"]
    assert [row["status"] for row in rows.values()][1:] == ["flagged", "failed", "ok"]
    assert float(rows["bar.gif"]["mean_width_px"]) == pytest.approx(8, rel=0.05)
    tree = rows["tree.tif"]
    assert tree["tortuosity"] and tree["vessel_density"] == tree["length_fov"] == tree["flags"] == ""
    assert "field of view" in tree["message"]


def test_pairing_is_by_id(tmp_path):
    pairs = {
        "1_mask.png": "1.JPG",
        "10.png": "10.png",
        "3-pred.png": "3.png",
        "EYE.ah.ppm": "deep/eye.tif",
        "21_manual1.gif": "21_training.tif",
        "x/2_2ndHO.png": "x/2.png",
    }
    for seed, (mask, photograph) in enumerate(pairs.items()):
        save(tmp_path / "images" / photograph, phantom(seed)[0])
        save(tmp_path / "masks" / mask, phantom(seed)[1])
    photograph, vessels = phantom(0)
    for name in ("twin.png", "twin.jpg", "small.png", "0.png"):
        save(tmp_path / "images" / name, photograph)
    save(tmp_path / "images/crop.png", photograph[80:320, 120:360])
    save(tmp_path / "masks/crop.png", vessels[80:320, 120:360])
    save(tmp_path / "masks/small.png", vessels[::2, ::2])
    for name in ("twin.png", "y/2.png", "none.png"):
        save(tmp_path / "masks" / name, vessels)

    rows = {row["input"]: row for row in measure(tmp_path / "masks", out=tmp_path, images=tmp_path / "images")}
    for seed, (mask, name) in enumerate(pairs.items()):
        assert (rows[mask]["status"], rows[mask]["photograph"]) == ("ok", f"images/{name}")
        assert float(rows[mask]["vessel_density"]) == pytest.approx(phantom(seed)[1].sum() / RETINA_PX, rel=0.02)
    causes = {"twin.png": "more than one", "y/2.png": "no photo", "none.png": "no photo", "small.png": "240 x 200"}
    assert all(rows[name]["status"] == "failed" and cause in rows[name]["message"] for name, cause in causes.items())
    assert rows["crop.png"]["status"] == "flagged" and "no_rim" in rows["crop.png"]["flags"]


@pytest.mark.parametrize(
    "names", [("a.jpg", "a_mask.png"), ("images/a.png", "labels/a.png"), ("Image_01L.jpg", "Image_01L_1stHO.png")]
)
def test_masks_and_photographs_in_one_folder(tmp_path, names):
    for name, array in zip(names, phantom(0), strict=True):
        save(tmp_path / name, array)
    (row,) = measure(tmp_path, out=tmp_path / "out", images=tmp_path)
    assert (row["input"], row["photograph"], row["status"]) == (names[1], f"../{names[0]}", "ok")


def test_masks_below_the_photographs_folder(tmp_path):
    for name, array in zip(("a.jpg", "drawn/a.png"), phantom(0), strict=True):
        save(tmp_path / name, array)
    (row,) = measure(tmp_path / "drawn", out=tmp_path, images=tmp_path)
    assert (row["mask"], row["photograph"], row["status"]) == ("drawn/a.png", "a.jpg", "ok")


def test_real_labels_against_the_authors_field(real_data, tmp_path):
    label = real_data / "HRF/manual1/01_h.tif"
    (row,) = measure(label, out=tmp_path, images=real_data / "HRF")
    field = load_mask(real_data / "HRF/mask/01_h_mask.tif")
    assert float(row["vessel_density"]) == pytest.approx(load_mask(label)[field].mean(), rel=0.02)


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("missing", {}, "does not exist"),
        ("empty", {}, "no masks"),
        ("a.png", {"um_per_px": "0.004"}, "outside"),
        ("a.png", {"um_per_px": "ten"}, "number"),
        ("a.png", {"images": "missing"}, "not a folder"),
        ("a.png", {"images": "empty"}, "no photographs"),
    ],
)
def test_wrong_calls_write_nothing(tmp_path, source, options, cause):
    save(tmp_path / "a.png", np.eye(40, dtype=bool))
    (tmp_path / "empty").mkdir()
    options = options | ({"images": tmp_path / options["images"]} if "images" in options else {})
    with pytest.raises(InputError, match=cause):
        measure(tmp_path / source, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_the_command_needs_no_torch_and_exits_with_1_on_a_failed_row(moved):
    code = "import sys; sys.modules['torch'] = None; from retina_monai.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "measure", moved, "--out", moved], capture_output=True)
    assert done.returncode == 1 and b"2 failed" in done.stdout
