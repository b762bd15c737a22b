import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st

from retina_monai.datasets import find_cases, find_photographs, scoring_cases, training_cases
from retina_monai.datasets.served import served_cases
from retina_monai.errors import InputError
from retina_monai.io.photograph import read_photograph
from retina_monai.label.folder import VIEWS_KEPT, ServedFolder
from retina_monai.label.viewer import encode_proposal
from tests.label.slicer import geometry, pixels
from tests.phantoms import labelled_folder, load_mask, phantom, save

RGB, VESSELS = phantom(0, (120, 160))


def served(root, *names):
    for name in names:
        save(root / name, RGB)
    return ServedFolder(root)


def labels_of(cases, root):
    return {case.input: case.labels["vessels"].relative_to(root).as_posix() for case in cases}


@pytest.fixture
def root(tmp_path):
    return tmp_path / "eyes"


@pytest.fixture
def label(tmp_path):
    return save(tmp_path / "label.png", VESSELS)


def test_commands_use_final_labels_only_and_no_label_is_a_photograph(root, label, tmp_path):
    folder = served(root, "a.png", "b.png", "images/c.png", "later.png")
    folder.save_label("a", save(tmp_path / "draft.png", VESSELS[::-1]), "final")
    for name, tag in [("a", "final"), ("images/c", "final"), ("a", "original"), ("b", "original"), ("b", "review")]:
        folder.save_label(name, label, tag)
    expected = {"a.png": "labels/final/a.png", "images/c.png": "labels/final/images/c.png"}
    assert labels_of(training_cases(root), root) == labels_of(scoring_cases(root), root) == expected
    assert [case.input for case in find_photographs(root)] == ["a.png", "b.png", "images/c.png", "later.png"]
    assert sum(case.input.startswith("eyes/") for case in find_photographs(tmp_path)) == 4


def test_a_folder_of_another_monai_label_app_is_understood(root):
    for name, array in {"a.png": RGB, "b.png": RGB, "labels/original/b.png": VESSELS}.items():
        save(root / name, array)
    with pytest.raises(InputError, match="has a label in labels/final yet"):
        training_cases(root)
    save(root / "labels/final/a.png", VESSELS)
    assert labels_of(training_cases(root), root) == {"a.png": "labels/final/a.png"}


def test_a_labelled_set_with_a_subfolder_named_original_is_not_a_served_folder(root):
    save(root / "images/original/a.png", RGB)
    save(root / "labels/original/a.png", VESSELS)
    assert labels_of(training_cases(root), root) == {"images/original/a.png": "labels/original/a.png"}


def test_serving_a_labelled_set_keeps_its_labels_and_its_test_split(root, label):
    labelled_folder(root / "train", 2), labelled_folder(root / "test", 1)
    folder = served(root, "train/images/eye1.png")
    assert folder.ids() == ["test/images/eye0", "train/images/eye0", "train/images/eye1"]
    folder.save_label("train/images/eye1", label, "final")
    assert labels_of(training_cases(root), root) == {
        "train/images/eye0.png": "train/labels/eye0.png",
        "train/images/eye1.png": "labels/final/train/images/eye1.png",
    }


def test_a_label_never_passes_to_a_namesake(root, label):
    served(root, "a.png").save_label("a", label, "final")
    assert served(root, "a.jpg").photographs == {"a": root / "a.png", "a.jpg": root / "a.jpg"}
    assert labels_of(training_cases(root), root) == {"a.png": "labels/final/a.png"}
    (root / "a.png").unlink()
    assert ServedFolder(root).unlabelled() == ["a.jpg"]


@given(st.sets(st.sampled_from([a + b for a in ("a", "A", "a.png", "a.png_") for b in (".png", ".PNG", ".jpg")])))
def test_ids_differ_even_where_case_is_ignored(tmp_path_factory, names):
    root = tmp_path_factory.getbasetemp() / "absent"
    assert len({case.id.casefold() for case in served_cases(root, [root / name for name in names])}) == len(names)


def test_no_label_is_lost_to_a_later_save_or_a_removal(root, tmp_path):
    folder = served(root, "a.png")
    versions = [VESSELS, VESSELS[::-1], VESSELS[:, ::-1]]
    for version, suffix in zip(versions, (".png", ".png", ".tif"), strict=True):
        folder.save_label("a", save(tmp_path / f"label{suffix}", version), "final")
    assert [path.name for path in (root / "labels/final").iterdir()] == ["a.tif"]
    folder.remove_label("a", "final")
    assert folder.unlabelled() == ["a"]
    assert np.array_equal([load_mask(path) for path in sorted((root / "labels/history/a").iterdir())], versions)


@pytest.mark.parametrize(("wrong", "cause"), [(VESSELS.T, "120 x 160 px"), (~VESSELS, "most of the retina")])
def test_a_wrong_label_is_refused_but_kept(root, label, tmp_path, wrong, cause):
    folder = served(root, "a.png")
    folder.save_label("a", label, "final")
    with pytest.raises(InputError, match=cause):
        folder.save_label("a", save(tmp_path / "wrong.png", wrong), "final")
    assert np.array_equal(load_mask(root / "labels/final/a.png"), VESSELS)
    assert np.array_equal(load_mask(next((root / "labels/history/a").glob("*_refused.png"))), wrong)


def slicer_label(tmp_path, **painted):
    """Slicer lists every model's segments, and numbers the classes by their places."""
    names, label = ["vessel", "artery", "vein", "crossing", "disc", "lesion"], np.zeros(VESSELS.shape, np.uint8)
    for name, row in painted.items():
        label[row : row + 3, 50:110] = names.index(name) + 1
    info = {"label_info": [{"name": name, "idx": number} for number, name in enumerate(names, 1)]}
    return save(tmp_path / "sent.png", label), "final", info


@pytest.mark.parametrize(
    ("painted", "classes", "kind"),
    [
        ({"artery": 30, "vein": 40, "crossing": 50, "disc": 60, "vessel": 70}, [1, 2, 3, 4, 3], "artery_vein"),
        ({"vessel": 30}, [1], "vessels"),
        ({"disc": 30}, [4], "disc"),
    ],
)
def test_a_label_is_read_by_its_segments_names(root, tmp_path, painted, classes, kind):
    folder = served(root, "a.png")
    folder.save_label("a", *slicer_label(tmp_path, **painted))
    saved = sitk.GetArrayFromImage(sitk.ReadImage(folder.label("a", "final"))).reshape(VESSELS.shape)
    assert saved[list(painted.values()), 80].tolist() == classes
    assert [list(case.labels) for case in find_cases(root)] == [[kind]]


@pytest.mark.parametrize(
    ("painted", "cause"),
    [
        ({"artery": 30}, "only arteries"),
        ({"vein": 30, "lesion": 40}, "lesion"),
        ({"vessel": 30, "lesion": 40}, "classes"),
    ],
)
def test_segments_that_would_be_misread_are_refused(root, tmp_path, painted, cause):
    with pytest.raises(InputError, match=cause):
        served(root, "a.png").save_label("a", *slicer_label(tmp_path, **painted))


@pytest.mark.parametrize("name", ["1: Fundus", "3: OD 45.5° <red-free>?", "2: Colour/Red", "4: a\\b *"])
def test_an_upload_keeps_the_name_that_slicer_gave_it(root, tmp_path, label, name):
    folder, upload = served(root, "a.png"), save(tmp_path / "upload.png", RGB)
    assert folder.add_photograph(name, upload) == folder.add_photograph(name, upload) == name
    folder.save_label(name, label, "final")
    assert labels_of(training_cases(root), root) == {f"{name}.png": f"labels/final/{name}.png"}
    assert not set(folder.view(name).name) & set('<>:"/\\|?*')
    with pytest.raises(InputError, match="is taken"):  # every patient has a series 1
        folder.add_photograph(name, save(upload, RGB[::-1]))


def test_an_upload_replaces_nothing_and_stays_in_the_folder(root, tmp_path, label):
    folder, upload = served(root, "a.png"), save(tmp_path / "upload.jpg", RGB)
    assert folder.photograph(folder.add_photograph("new/b", upload)) == root / "new/b.jpg"
    for name in ("a", "../c", str(tmp_path / "c"), "labels/final/a", ""):
        with pytest.raises(InputError, match="id"):
            folder.add_photograph(name, upload)
    with pytest.raises(InputError, match="tag"):
        folder.save_label("a", label, "..")


def test_views_follow_the_file_and_do_not_pile_up(root):
    folder = served(root, *(f"{n}.png" for n in range(VIEWS_KEPT + 2)))
    views = [folder.view(name) for name in folder.ids()]
    assert sum(view.exists() for view in views) == VIEWS_KEPT
    save(root / "9.png", RGB[::-1])
    assert folder.view("9") not in views
    assert np.array_equal(pixels(sitk.ReadImage(folder.view("9"))), RGB[::-1])


@pytest.mark.parametrize("suffix", [".nrrd", ".nii.gz"])
def test_view_and_mask_lie_on_a_tilted_volume(root, tmp_path, suffix):
    source = sitk.GetImageFromArray(RGB[None, ..., 1])
    source.SetSpacing((0.02, 0.03, 2)), source.SetOrigin((5, -7, 11))
    source.SetDirection(sitk.Euler3DTransform((0, 0, 0), 0.3, -0.2, 1).GetMatrix())
    root.mkdir()
    sitk.WriteImage(source, root / "a.nii.gz")
    (tmp_path / f"mask{suffix}").write_bytes(encode_proposal(VESSELS, read_photograph(root / "a.nii.gz"), suffix))
    view, mask = sitk.ReadImage(ServedFolder(root).view("a")), sitk.ReadImage(tmp_path / f"mask{suffix}")
    assert np.allclose([geometry(view), geometry(mask)], geometry(source), atol=1e-5)
    assert np.array_equal(pixels(view)[..., 0], pixels(source)) and np.array_equal(pixels(mask), VESSELS)
