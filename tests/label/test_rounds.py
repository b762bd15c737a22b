from pathlib import Path

import pytest
import torch

from retina_monai.errors import InputError
from retina_monai.label.folder import ServedFolder
from retina_monai.label.models import find_models
from retina_monai.label.rounds import train_round
from tests.commands import snapshot
from tests.phantoms import phantom, read_rows, save


def annotate(root, *seeds):
    for seed in seeds:
        photograph, vessels = phantom(seed)
        save(root / f"eye{seed}.png", photograph)
        save(root / f"labels/final/eye{seed}.png", vessels)
    return ServedFolder(root)


def own_model(bundle, folder):
    return find_models([str(bundle)], folder.store / "models", {"device": "cpu"})[bundle.name]


def side(outcome, name):
    rows = read_rows(Path(outcome["bundle"], "training/split.csv"))
    return [Path(row["input"]) for row in rows if row["side"] == name]


def test_a_round_is_served_only_if_it_does_better_on_photographs_never_trained_on(tmp_path, novice):
    config = novice / "configs/inference.json"  # validation runs in PyTorch, so the masks below must too
    config.write_text(config.read_text().replace('"exported": true', '"exported": false'))
    folder, untouched = annotate(tmp_path / "eyes", 0, 1, 2), snapshot(novice)
    model = own_model(novice, folder)
    first = train_round(model, folder.root, {"max_steps": 40})
    assert first["served"] and str(own_model(novice, folder).served()) == first["bundle"]

    # Labels that are the served model's own masks can't be matched better.
    for image in side(first, "validation"):
        save(folder.root / "labels/final" / image.name, model.segment(image).mask)
    second = train_round(model, folder.root, {"max_steps": 2})
    assert second["validation_dice_before"] > 0.99
    assert not second["served"] and str(model.served()) == first["bundle"]

    for image in side(first, "validation"):
        folder.remove_label(image.stem, "final")
    with pytest.raises(InputError, match="label a photograph of another person"):
        train_round(model, folder.root, {"max_steps": 2})
    assert len(model.rounds()) == 2 and snapshot(novice) == untouched


def test_a_stopped_round_counts_as_having_trained(tmp_path, novice, monkeypatch):
    folder = annotate(tmp_path / "eyes", 0, 1, 2)
    model = own_model(novice, folder)

    def stop(self):
        raise KeyboardInterrupt

    monkeypatch.setattr("retina_monai.training.trainer.RetinaTrainer.run", stop)
    with pytest.raises(KeyboardInterrupt):
        train_round(model, folder.root, {})
    assert model.served() == novice
    for image in side({"bundle": model.folder / "round_0001"}, "validation"):
        folder.remove_label(image.stem, "final")
    with pytest.raises(InputError, match="label a photograph of another person"):
        train_round(model, folder.root, {})


@pytest.mark.parametrize(
    ("settings", "cause"), [({"max_step": 5}, "no setting max_step"), ({"max_steps": "$5"}, "must be a number")]
)
def test_a_wrong_setting_is_refused(tmp_path, novice, settings, cause):
    folder = annotate(tmp_path / "eyes", 0, 1)
    with pytest.raises(InputError, match=cause):
        train_round(own_model(novice, folder), folder.root, settings)


def test_weights_that_do_not_fit_are_an_error(tmp_path, novice):
    weights = torch.load(novice / "models/model.pt")
    weights.popitem()
    torch.save(weights, novice / "models/model.pt")
    with pytest.raises(InputError, match="don't fit"):
        own_model(novice, annotate(tmp_path / "eyes")).check()


def test_a_bundle_may_not_pass_for_a_shipped_one(tmp_path, novice):
    with pytest.raises(InputError, match="both be served as 'mranet'"):
        own_model(novice.rename(tmp_path / "mranet"), annotate(tmp_path / "eyes"))
