"""The Python calls, as a notebook uses them."""

import inspect
import io
import sys

import nibabel
import numpy as np
import pandas as pd
import pytest
import skimage.data
from PIL import Image

import retina_monai
from retina_monai import InputError, cli
from tests.commands import run, segment
from tests.phantoms import load_mask, save

SAMPLE = np.ascontiguousarray(skimage.data.retina()[300:1100:2, ::2])


@pytest.fixture(scope="module")
def photograph(tmp_path_factory):
    return save(tmp_path_factory.mktemp("clinic") / "eye.png", SAMPLE)


@pytest.fixture(scope="module")
def result(photograph):
    return retina_monai.segment(photograph, anatomy=True)


def test_the_public_names_are_listed_and_only_segmenting_imports_torch():
    assert [name for name in dir(retina_monai) if not name.startswith("_")] == retina_monai.__all__
    assert all(getattr(retina_monai, name).__doc__ for name in retina_monai.__all__)
    names = ", ".join(name for name in retina_monai.__all__ if name != "Segmentation")
    done = run(sys.executable, "-c", f"import sys; from retina_monai import {names}; sys.exit('torch' in sys.modules)")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("call", "command"), [("segment_cohort", cli.segment), ("summarise", cli.summarise)])
def test_a_call_has_its_commands_options(call, command):
    ours, theirs = (inspect.signature(function).parameters for function in (getattr(retina_monai, call), command))
    assert list(ours) == list(theirs)
    assert all(ours[name].default == theirs[name].default for name in list(ours)[2:])


def test_a_list_gives_its_results_in_order(photograph, result):
    mirrored, same = retina_monai.segment(pd.Series([SAMPLE[:, ::-1], photograph]))
    assert np.array_equal(same.mask, result.mask) and not np.array_equal(mirrored.mask, result.mask)
    assert retina_monai.segment([]) == retina_monai.segment(photograph.parent.glob("*.jpg")) == []
    with pytest.raises(InputError, match=r"^image 0: .*rows, columns"):
        retina_monai.segment([np.zeros((3, 40, 50))])
    with pytest.raises(InputError, match=r"^nowhere\.jpg: "):
        retina_monai.segment(["nowhere.jpg"])


def test_a_result_shows_itself(result):
    assert repr(result).startswith("<Segmentation of eye.png, 706 x 400 px, ") and len(repr(result)) < 120
    overlay, (red, _, blue) = result.overlay(), np.eye(3, dtype=bool)
    assert np.array_equal(Image.open(io.BytesIO(result._repr_png_())), overlay)
    assert np.median(overlay[result.arteries, red]) == np.median(overlay[result.veins, blue]) == 255


def test_a_result_is_saved_under_the_commands_names_or_the_users(result, photograph, tmp_path):
    files = result.save(tmp_path / "masks")
    assert [file.name for file in files] == [f"eye_{layer}.png" for layer in ("vessels", "arteries", "veins", "disc")]
    assert all(map(np.array_equal, map(load_mask, files), result.layers.values()))
    assert [file.name for file in result.save(tmp_path / "a.nii.gz")][:2] == ["a.nii.gz", "a_arteries.nii.gz"]
    assert nibabel.load(tmp_path / "a_veins.nii.gz").get_fdata().sum() == result.veins.sum()
    for path, sentence in ((photograph, "is the photograph"), (tmp_path / "a.jpg", "must end in")):
        with pytest.raises(InputError, match=sentence):
            result.save(path)
    assert np.array_equal(Image.open(photograph), SAMPLE)


@pytest.mark.parametrize("options", [{}, {"fov_diameter_px": 700, "um_per_px": 19}], ids=["whole", "crop"])
def test_measuring_a_results_arrays_gives_its_own_measurements(result, options):
    found = retina_monai.segment(SAMPLE[60:340, 150:520], **options) if options else result
    values = retina_monai.measure_vessels(found.mask, fov=found.fov, um_per_px=found.um_per_px).values
    assert values["length_fov"] > 1 and values.items() <= found.measure().values.items()
    assert type(found.fov.sum()) is np.int64 and type(found.mask & found.fov) is np.ndarray
    assert found.fov[::2, ::2].field is None


def test_a_cohort_gives_the_commands_table_with_numbers_as_numbers(photograph, tmp_path):
    cohort = tmp_path / "cohort.csv"
    cohort.write_text(f"path,subject,age,room,decision\n{photograph},12,61,007,accepted\nlost.png,13,NA,8,\n")
    rows = retina_monai.segment_cohort(cohort, out=tmp_path / "python", measure=True, um_per_px=19)
    assert [(row["subject"], row["age"], row["room"]) for row in rows] == [("12", 61, "007"), ("13", None, "8")]
    assert (rows[1]["status"], rows[1]["length_um"]) == ("failed", None)
    segment(cohort, out=tmp_path / "command", measure=True, um_per_px="19")
    table, written = pd.DataFrame(rows), pd.read_csv(tmp_path / "command/results.csv")
    assert list(table) == list(written)
    measured = table.select_dtypes("number").columns
    assert {"age", "length_um", "sharpness"} < {*measured}
    pd.testing.assert_frame_equal(table[measured], written[measured], check_dtype=False)
    (person,) = retina_monai.summarise(tmp_path / "python").participants
    assert (person["subject"], person["age"], person["length_um"]) == ("12", 61, rows[0]["length_um"])
