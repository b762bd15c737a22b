import runpy
from pathlib import Path

import numpy as np
import pytest

from retina_monai.bundle.record import TrainingRecord
from retina_monai.datasets import find_cases
from retina_monai.io.labels import read_mask
from retina_monai.io.photograph import pixel_hash, read_photograph
from tests.phantoms import labelled_folder, phantom, read_rows, save

SCRIPT = Path(__file__).resolve().parents[1] / "scripts/pack_data.py"


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    """A vessel set, and a table whose first row has a lesion at its fovea. All shrink to about half."""
    data, packed = tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp("packed")
    labelled_folder(data / "eyes", count=2)
    lesion = np.zeros((400, 480), np.uint8)
    lesion[140:160, 290:310] = 255
    for name, pixels in {"a.png": phantom(5)[0], "b.png": phantom(6)[0], "a_lesions.png": lesion}.items():
        save(data / "more" / name, pixels)
    (data / "anatomy.csv").write_text(
        "dataset,split,image,lesions,fovea_x,fovea_y\nmore,train,more/a.png,more/a_lesions.png,300,150\nmore,test,more/b.png,,9,9\n"
    )
    pack = runpy.run_path(str(SCRIPT))["pack"]
    pack.__globals__.update(SETS=("eyes",), DIAMETER=200)
    pack(data, packed)
    return packed


def test_labels_and_points_shrink_with_their_photographs_and_test_rows_stay_behind(packed):
    [row] = read_rows(packed / "anatomy.csv")
    lesion = read_mask(packed / row["lesions"])
    assert lesion.shape == read_photograph(packed / row["image"]).pixels.shape[:2] and len(lesion) < 220
    centre = np.argwhere(lesion).mean(axis=0) + 0.5
    assert centre == pytest.approx([float(row["fovea_y"]), float(row["fovea_x"])], abs=0.6)
    assert not (packed / "more/b.png").exists()
    for case in (cases := find_cases(packed / "eyes")):
        green, label = read_photograph(case.image).pixels[..., 1], read_mask(case.labels["vessels"])
        assert green[label].mean() < green[np.roll(label, 4, (0, 1))].mean()
    assert len(cases) == 2


def test_a_bundle_that_learned_from_the_copies_is_credited_with_the_originals(packed, tmp_path):
    copy = pixel_hash(read_photograph(packed / "more/a.png").pixels)
    TrainingRecord("", learned_from=[copy]).save_beside(weights := tmp_path / "models/model.pt")
    runpy.run_path(str(SCRIPT))["credit"](packed, tmp_path)
    assert TrainingRecord.beside(weights).learned_from == [pixel_hash(phantom(5)[0])]
