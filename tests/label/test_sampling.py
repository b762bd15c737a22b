import time
from types import SimpleNamespace

import numpy as np
import pytest

from retina_monai.errors import InputError
from retina_monai.imaging.scores import probabilities, quantise
from retina_monai.io.photograph import read_photograph
from retina_monai.label.folder import ServedFolder
from retina_monai.label.sampling import any_one, least_sure, uncertainty
from tests.phantoms import dice, phantom, save

RGB, VESSELS = phantom(0, (120, 160))
CONFIDENCE = {"sure": 8, "unsure": 3, "done": 2, "flagged": 1}


class Model:
    """As confident as each photograph's name says."""

    name = "drawn"

    def __init__(self, root):
        self.root, self.options, self.asked = root, {}, []
        (root / "models").mkdir()
        (root / "models/model.pt").write_text("first")

    def served(self):
        return self.root

    def segment(self, image):
        self.asked.append(image.stem)
        read_photograph(image)
        scores = quantise(np.where(VESSELS, 1, -1).astype(np.float32) * CONFIDENCE[image.stem], 0.5)
        quality = SimpleNamespace(flags={"blurred": ""} if image.stem == "flagged" else {})
        return SimpleNamespace(scores=scores, levels=probabilities(0.5), quality=quality)


@pytest.fixture
def folder(tmp_path):
    for name in CONFIDENCE:
        save(tmp_path / f"eyes/{name}.png", RGB)
    save(tmp_path / "eyes/labels/final/done.png", VESSELS)
    (tmp_path / "eyes/broken.png").write_text("not a picture")
    return ServedFolder(tmp_path / "eyes")


def test_uncertainty_is_the_dice_lost_against_labels_drawn_from_the_probabilities():
    random = np.random.default_rng(0)
    logits = random.normal(-2, 2.5, (600, 600)).astype(np.float32)
    truth = random.random(logits.shape) < 1 / (1 + np.exp(-logits))
    found = uncertainty(quantise(logits, 0.5), probabilities(0.5))
    assert found == pytest.approx(1 - dice(logits > 0, truth), abs=0.005)


def test_the_least_sure_of_the_unflagged_comes_first_and_can_be_skipped(folder, tmp_path):
    model = Model(tmp_path)
    assert least_sure(folder, model, 600)["id"] == "unsure"
    folder.write_notes("unsure", "", {"strategy": {"least_sure": {"ts": time.time()}}})
    assert least_sure(folder, model, 600)["id"] == "sure"
    assert sorted(model.asked) == ["broken", "flagged", "sure", "unsure"]
    (tmp_path / "models/model.pt").write_text("second")
    least_sure(folder, model, 600)
    assert len(model.asked) == 8


def test_an_answer_cut_short_says_how_many_were_compared(folder, tmp_path):
    model = Model(tmp_path)
    sample = least_sure(folder, model, -1)
    assert sample["compared"] == len(model.asked) < sample["unlabelled"] == 4


def test_flagged_photographs_are_left_to_the_random_strategy(folder, tmp_path):
    for name in ("sure", "unsure"):
        folder.save_label(name, save(tmp_path / "label.png", VESSELS), "final")
    with pytest.raises(InputError, match="use the strategy random"):
        least_sure(folder, Model(tmp_path), 600)
    assert {any_one(folder)["id"] for _ in range(8)} == {"flagged"}
    folder.save_label("flagged", tmp_path / "label.png", "final")
    assert any_one(folder) == {}
