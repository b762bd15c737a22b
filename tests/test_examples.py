import runpy
import shutil
import sys
from pathlib import Path

import cv2
import pandas as pd
import pytest
import skimage.data

from tests.phantoms import save

EXAMPLE = Path(__file__).parents[1] / "examples/hrf_study.py"
NAMES = [f"{number:02}_{code}" for number in (6, 7) for code in ("h", "dr", "g")]


@pytest.fixture
def hrf(request, tmp_path):
    """Six of HRF's photographs or, without them, scikit-image's fundus photograph, turned a little for each."""
    (folder := tmp_path / "HRF").mkdir()
    try:
        images = request.getfixturevalue("real_data") / "HRF/images"
    except pytest.skip.Exception:
        photograph = skimage.data.retina()
        for turn, name in enumerate(NAMES):
            turning = cv2.getRotationMatrix2D((705, 705), 2 * turn, 1)
            save(folder / f"{name}.jpg", cv2.warpAffine(photograph, turning, photograph.shape[:2]), quality=95)
    else:
        for name in NAMES:
            shutil.copy(next(images.glob(f"{name}.*")), folder)
    return folder


def test_the_hrf_study_runs_from_photographs_to_a_figure(hrf, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(EXAMPLE), str(hrf), str(out := tmp_path / "out")])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert "diabetic - healthy" in capsys.readouterr().out
    images, people = pd.read_csv(out / "results/results.csv"), pd.read_csv(out / "study/participants.csv")
    kept = images[images.status == "ok"].set_index("subject")
    assert len(kept) >= 5 and people.set_index("subject").avr.to_dict() == pytest.approx(kept.avr.to_dict())
    assert people.avr.between(0.4, 1.2).all() and (out / "study/figure.svg").stat().st_size > 10_000
