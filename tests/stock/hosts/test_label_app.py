"""MONAI Label's own `monaibundle` app. A viewer reads the photograph and the mask through ITK."""

import importlib.util
import shutil
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

import retina_monai.label.compat  # noqa: F401
from retina_monai.bundle.locate import SHIPPED, vessel_bundles
from retina_monai.errors import InputError, unburied
from tests.phantoms import dice, phantom, save
from tests.stock.bundles import FORMAT_2, own_mask

pytest.importorskip("shapely", reason="needs the environment of tests/stock/install.sh")
PHOTOGRAPH, VESSELS = phantom(0, (200, 240))


@pytest.fixture(scope="module")
def app(unpacked, tmp_path_factory):
    import monailabel

    roots = [unpacked("old", FORMAT_2 / "bundle"), *map(unpacked, vessel_bundles())]
    roots.append(shutil.copytree(SHIPPED / "anatomy", roots[0].with_name("anatomy")))
    source = Path(monailabel.__file__).parents[4] / "monailabel/sample-apps/monaibundle/main.py"
    spec = importlib.util.spec_from_file_location("monaibundle", source)
    with pytest.MonkeyPatch.context() as patch:
        # The app imports torchvision to draw pictures for debugging. Its builds don't fit PyTorch's for the CPU.
        patch.setitem(sys.modules, "torchvision.utils", Mock())
        spec.loader.exec_module(main := importlib.util.module_from_spec(spec))
    conf = {"models": ",".join(root.name for root in roots), "zoo_source": "local", "skip_trainers": "true"}
    return main.MyApp(str(roots[0].parents[1]), str(tmp_path_factory.mktemp("studies")), conf)


def proposal(app, model, path, **request):
    result = app.infer({"model": model, "image": str(path), "device": "cpu", **request})
    mask = sitk.ReadImage(result["file"])
    Path(result["file"]).unlink()
    return mask, result["params"]


def plane(image):
    return sitk.GetArrayFromImage(image).squeeze()


@pytest.mark.parametrize("name", [*vessel_bundles(), "old"])
def test_it_proposes_the_bundles_own_mask_as_class_1(app, unpacked, name, tmp_path):
    mask, facts = proposal(app, name, save(tmp_path / "eye.png", PHOTOGRAPH))
    assert facts["label_names"] == {"vessel": 1}
    assert dice(plane(mask) == 1, own_mask(unpacked(name), PHOTOGRAPH)) > 0.99


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_mask_lies_on_the_photograph_as_a_viewer_shows_it(app, suffix, orientation, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    options = {"exif": exif, "dpi": (72, 96)} | ({"quality": 100} if suffix == ".jpg" else {})
    shown = sitk.ReadImage(path := save(tmp_path / f"eye{suffix}", PHOTOGRAPH, **options))
    mask, _ = proposal(app, "old", path, result_extension=".nrrd", result_dtype="uint8")
    assert mask.GetSize() == (*shown.GetSize(), 1)
    assert mask.GetSpacing()[:2] == pytest.approx(shown.GetSpacing())
    assert mask.GetDirection() == pytest.approx(np.eye(3).ravel())
    truth = sitk.ReadImage(save(tmp_path / f"truth{suffix}", np.dstack([VESSELS] * 3), **options))
    assert dice(plane(mask) > 0, plane(truth)[..., 1] > 127) > 0.6  # turned or mirrored, it would have 0.2


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd"])
def test_the_mask_of_a_volume_has_its_grid(app, unpacked, suffix, tmp_path):
    volume = sitk.GetImageFromArray(PHOTOGRAPH[None], isVector=True)
    volume.SetSpacing((0.02, 0.02, 1))
    volume.SetOrigin((3, 4, 5))
    volume.SetDirection((0, 1, 0, -1, 0, 0, 0, 0, 1))
    sitk.WriteImage(volume, tmp_path / f"eye{suffix}")
    mask, _ = proposal(app, "vessel_lite", tmp_path / f"eye{suffix}")
    for fact in ("GetSize", "GetSpacing", "GetOrigin", "GetDirection"):
        assert getattr(mask, fact)() == pytest.approx(getattr(volume, fact)())
    assert dice(plane(mask) > 0, own_mask(unpacked("vessel_lite"), PHOTOGRAPH)) > 0.99


def test_the_anatomy_bundle_says_what_it_lacks(app, tmp_path):
    with pytest.raises(InputError, match="needs a vessel bundle's mask"), unburied():
        proposal(app, "anatomy", save(tmp_path / "eye.png", PHOTOGRAPH))
