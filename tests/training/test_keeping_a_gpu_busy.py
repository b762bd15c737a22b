from contextlib import nullcontext

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from retina_monai.bundle.locate import SHIPPED
from retina_monai.bundle.workflow import open_workflow
from retina_monai.inference import batching
from retina_monai.training import Budget, Equilibrium
from tests.anatomy.drawings import labelled_table
from tests.phantoms import labelled_folder

SMALL = {"working_diameter": 192, "batch_size": 2, "max_epochs": 1, "max_steps": 6}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return labelled_folder(tmp_path_factory.mktemp("data"))


def parts(bundle, data, out, recipe=None, **overrides):
    settings = {"dataset_dir": data, "output_dir": out, "device": "cpu", **SMALL, **overrides}
    return open_workflow(SHIPPED / bundle, "train", settings, recipe).parser.get_parsed_content


@pytest.mark.parametrize(
    ("bundle", "recipe"), [("vessel_lite", None), ("msr_gan", None), ("mranet", "paper"), ("anatomy", "scratch")]
)
def test_a_step_never_waits_for_the_device(bundle, recipe, data, tmp_path, monkeypatch):
    """The meta device has no values, so reading one back fails, as does mixing in a tensor from the CPU."""
    monkeypatch.setattr(torch, "autocast", lambda *arguments, **options: nullcontext())
    overrides = {"train::trainer::device": "meta"}
    if bundle == "anatomy":
        data, overrides["patch_size"] = labelled_table(tmp_path, ["av disc"] * 2), 128
    if bundle == "msr_gan":
        overrides["train::trainer::stopping_rule::warm_up"] = 0
    trainer = parts(bundle, data, tmp_path / "out", recipe, **overrides)("train::trainer")
    assert trainer._iteration(trainer, trainer.dataset[0])["loss"].is_meta


@given(st.lists(st.booleans(), min_size=20, max_size=40), st.integers(0, 5), st.integers(1, 4))
def test_the_stopping_rule_stops_at_the_step_where_looking_each_time_would(close, warm_up, patience):
    rule = Equilibrium(warm_up=warm_up, tolerance=0.1, patience=patience)
    stops = (step for step, is_close in enumerate(close) if rule.is_reached(step, torch.tensor(0 if is_close else -1)))
    ends = (last for last in range(warm_up + patience - 1, len(close)) if all(close[last + 1 - patience : last + 1]))
    assert next(stops, None) == next(ends, None)


def test_a_slow_first_step_takes_nothing_from_the_budget(monkeypatch):
    budget, clock = Budget(max_minutes=1), [0]
    monkeypatch.setattr("retina_monai.training.budget.monotonic", lambda: clock[0])
    budget.start()
    for clock[0] in (50, 56):
        budget.count_step()
    assert budget.progress == pytest.approx(0.1)


def test_validating_in_batches_gives_the_same_score(data, tmp_path, monkeypatch):
    monkeypatch.setattr(batching, "BATCH_PIXELS", 2 * 192**2)
    scores = []
    for is_batched in (False, True):
        monkeypatch.setattr(batching, "is_batched", lambda device, answer=is_batched: answer)
        part = parts("vessel_lite", data, tmp_path, validation_fraction=0.5)
        part("train::trainer").module.eval()
        scores.append(part("validation").score()[0])
    assert isinstance(part("validation").segmenter.network, batching.Batcher)
    assert scores[0] > 0.1 and scores[1] == pytest.approx(scores[0], abs=1e-3)


@pytest.mark.cuda
def test_compiled_steps_fed_by_workers_learn_what_plain_ones_do(data, tmp_path):
    scores = []
    for number, options in enumerate([{"workers": 0}, {"workers": 4, "train::trainer::compile": True}]):
        part = parts("vessel_lite", data, tmp_path / str(number), "scratch", device="cuda", max_steps=200, **options)
        part("training")
        scores.append(part("validation").best)
    assert scores[0] > 0.6 and scores[1] == pytest.approx(scores[0], abs=0.05)
