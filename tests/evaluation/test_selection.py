import shutil

import pytest

from retina_monai.errors import InputError
from retina_monai.evaluation.selection import select
from tests.evaluation.folders import dataset, eye, masks, result_folder
from tests.phantoms import save

ALL = {"a1": 0, "a2": 1, "a3": 2}


@pytest.fixture
def data(tmp_path):
    return dataset(tmp_path / "data")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "predicted"


def paired(folder, data):
    found = select({"predictions": folder}, data)[0].predictions["predictions"]
    return [one.path.relative_to(folder).as_posix() for one in found]


@pytest.mark.parametrize(
    "names",
    [
        ["a1.png", "a2_vessels.png", "A3_pred_fold2.TIF"],
        ["z/a1_2ndHO.png", "y/a2.vk.ppm", "a3-seg_mask.gif"],
    ],
)
def test_other_tools_files_are_paired_by_id(folder, data, names):
    assert paired(masks(folder, [*names, "a0.png", "a10.png", "a1_overlay.jpg"]), data) == names


def test_a_probability_map_joins_its_mask(folder, data):
    masks(folder, ["a1.png", "a1_prob.png", "a2_vessels_probability.png", "a3.png"])
    found = select({"predictions": folder}, data)[0].predictions["predictions"]
    assert [one.probability and one.probability.name for one in found] == ["a1_prob.png", found[1].path.name, None]


def test_drive_is_paired_by_the_photographs_name_or_number(tmp_path, folder):
    for number in ("01", "02"):
        masks(tmp_path / "drive/test", [f"images/{number}_test.tif", f"1st_manual/{number}_manual1.gif"])
    names = ["01_test_pred.png", "02_manual2.gif"]
    assert paired(masks(folder, names), tmp_path / "drive") == names


def test_subfolders_tell_equal_names_apart(tmp_path, folder):
    data = dataset(tmp_path / "data", ["first/eye", "second/eye"])
    with pytest.raises(InputError, match=r"no prediction for 1 of 2 images: images/first/eye"):
        paired(masks(folder, ["second/eye.png"]), data)
    assert paired(masks(folder, ["first/eye.png"]), data) == ["first/eye.png", "second/eye.png"]
    with pytest.raises(InputError, match=r"could be the prediction of .*first.* or of .*second"):
        paired(masks(tmp_path / "flat", ["eye.png"]), data)


def test_a_mask_of_the_training_split_does_not_stand_in(tmp_path, folder):
    dataset(tmp_path / "data/test", ["1_A"])
    with pytest.raises(InputError, match="no prediction"):
        paired(masks(folder, ["train/1_A.png"]), tmp_path / "data")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a1.png", "a3.png", "b.png"], r"no prediction for 1 of 3 images: images/a2\.png"),
        (["a1.png", "a1_pred.png", "a2.png", "a3.png"], r"a1\.png, .*a1_pred\.png could each be"),
        ([], "does not exist"),
    ],
)
def test_missing_and_ambiguous_files_are_named(folder, data, names, message):
    with pytest.raises(InputError, match=message):
        paired(masks(folder, names), data)


def test_photographs_are_not_taken_for_predictions(data):
    with pytest.raises(InputError, match="no prediction for 3"):
        paired(data / "images", data)


def test_pixels_come_before_names(folder, data):
    result_folder(folder, {"a2": 0, "a1": 1, "renamed": 2, "twin": 0})
    (folder / "twin_vessels.png").unlink()
    assert paired(folder, data) == ["a2_vessels.png", "a1_vessels.png", "renamed_vessels.png"]


def test_failed_and_deleted_masks_are_named(folder, data):
    result_folder(folder, {"a1": 0, "a3": 2}, failed=["a2"])
    (folder / "a3_vessels.png").unlink()
    with pytest.raises(InputError, match=r"a2\.png \(segmenting it failed: the file is empty\), images/a3"):
        paired(folder, data)


def test_a_subfolder_keeps_its_runs_record_and_only_its_own_masks(folder, data):
    result_folder(folder, {"in/x": 0, "in/y": 1, "in/z": 2, "out/x": 0}, learned=[1])
    assert paired(folder / "in", data) == ["x_vessels.png", "z_vessels.png"]
    with pytest.raises(InputError, match=r"no prediction for 1 of 2 images: images/a3"):
        paired(folder / "out", data)


def test_a_strangers_masks_inside_a_result_folder_are_all_scored(folder, data):
    result_folder(folder, ALL, learned=[1])
    assert len(paired(masks(folder / "theirs", ["a1.png", "a2.png", "a3.png"]), data)) == 3


def test_run_json_alone_still_leaves_images_out(folder, data):
    shutil.rmtree(result_folder(folder, ALL, learned=[1]) / "records")
    assert paired(folder, data) == ["a1_vessels.png", "a3_vessels.png"]


def test_a_seen_photograph_is_left_out_also_when_the_sets_copy_differs(folder, data):
    save(data / "images/a2.png", eye(1)[0] // 2)
    assert paired(result_folder(folder, ALL, learned=[1]), data) == ["a1_vessels.png", "a3_vessels.png"]


def test_each_fold_answers_for_its_own_images(folder, data):
    result_folder(folder / "one", {"a1": 0}, learned=[1, 2])
    result_folder(folder / "two", {"a2": 1, "a3": 2}, learned=[0])
    assert len(paired(folder, data)) == 3
    result_folder(folder / "three", ALL)
    with pytest.raises(InputError, match="could each be"):
        paired(folder, data)


def test_nothing_left_to_score(folder, data):
    with pytest.raises(InputError, match=r"all 3 images .* none is left"):
        paired(result_folder(folder, ALL, learned=[0, 1], chosen=[2]), data)
