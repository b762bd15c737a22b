import json
import os
import sys

import numpy as np
import pytest
import torch
from ignite.engine import Events
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import retina_monai
from retina_monai.bundle.locate import SHIPPED, vessel_bundles
from retina_monai.bundle.workflow import open_workflow
from retina_monai.errors import InputError, unburied
from retina_monai.io.photograph import pixel_hash
from retina_monai.networks import CNNDiscriminator
from retina_monai.training.budget import Budget
from retina_monai.training.gan import Equilibrium, frozen
from tests.commands import TORCHRUN, bundle_command, run, snapshot
from tests.phantoms import dice, labelled_folder, phantom, read_rows, save

SMALL = {"working_diameter": 192, "batch_size": 2, "max_epochs": 2, "max_steps": 4, "device": "cpu"}
PATCH = {"vessel_lite": {"patch_size": 64}, "msr_gan": {"patch_size": 64}, "mranet": {"window": 32}}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return labelled_folder(tmp_path_factory.mktemp("data"))


def settings(bundle, data, out, **overrides):
    return {"dataset_dir": data, "output_dir": out, **SMALL, **PATCH[bundle], **overrides}


def train(bundle, data, out, recipe=None, watch=lambda trainer: None, **overrides):
    workflow = open_workflow(SHIPPED / bundle, "train", settings(bundle, data, out, **overrides), recipe)
    with unburied():
        trainer = workflow.parser.get_parsed_content("train::trainer")
        watch(trainer)
        trainer.summary = workflow.run()[0]
    return trainer


def record(bundle):
    return json.loads((bundle / "models/record.json").read_text())


def test_it_learns_from_scratch_and_leaves_a_bundle_that_segments(data, tmp_path):
    train("vessel_lite", data, tmp_path, "scratch", max_steps=150, batch_size=4, working_diameter=384)
    photograph, vessels = phantom(99)
    assert dice(retina_monai.segment(photograph, bundle=tmp_path).mask, vessels) > 0.7
    assert json.loads((tmp_path / "configs/inference.json").read_text())["working_diameter"] == 384
    sides = {row["input"]: row["side"] for row in read_rows(tmp_path / "training/split.csv")}
    for side, key in (("train", "learned_from"), ("validation", "chosen_on")):
        hashes = [pixel_hash(phantom(n)[0]) for n in range(4) if sides[f"images/eye{n}.png"] == side]
        assert record(tmp_path)[key] == sorted(hashes)
    events = EventAccumulator(str(tmp_path / "training")).Reload()
    assert events.Scalars("train/loss")[-1].value < events.Scalars("train/loss")[0].value
    assert events.Scalars("train/learning_rate")[-1].value < 0.02 * events.Scalars("train/learning_rate")[0].value
    assert len(events.Images("validation/image_label_mask")) == 2


@pytest.mark.parametrize("bundle", vessel_bundles())
def test_the_bundle_command_fine_tunes_and_changes_nothing_else(bundle, data, tmp_path):
    before = snapshot(SHIPPED / bundle), snapshot(data)
    words = [f"--{name}={value}" for name, value in settings(bundle, data, tmp_path).items()]
    done = bundle_command(bundle, "training", *words)
    assert done.returncode == 0, done.stderr
    facts = record(tmp_path)["training"]
    assert f"{facts['validation_dice_before']:.4f} before, {facts['validation_dice']:.4f} after" in done.stdout
    assert set(record(SHIPPED / bundle)["learned_from"]) < set(record(tmp_path)["learned_from"])
    assert (snapshot(SHIPPED / bundle), snapshot(data)) == before


def test_weights_that_got_worse_are_not_kept(data, tmp_path):
    trainer = train("vessel_lite", data, tmp_path, learning_rate=1.0)
    assert "they were kept" in trainer.summary
    torch.testing.assert_close(*(torch.load(root / "models/model.pt") for root in (tmp_path, SHIPPED / "vessel_lite")))
    assert record(tmp_path)["learned_from"] == record(SHIPPED / "vessel_lite")["learned_from"]


@pytest.mark.parametrize(
    ("bundle", "overrides"), [("vessel_lite", {}), ("msr_gan", {"dropout": 0.5, "discriminator_kind": "cnn"})]
)
def test_a_resumed_run_equals_an_unbroken_one(bundle, overrides, data, tmp_path):
    def kill(trainer):
        raise KeyboardInterrupt

    def kill_at_step_3(trainer):
        trainer.add_event_handler(Events.ITERATION_COMPLETED(once=3), kill)

    unbroken = train(bundle, data, tmp_path / "unbroken", **overrides)
    with pytest.raises(KeyboardInterrupt):
        train(bundle, data, tmp_path / "killed", watch=kill_at_step_3, **overrides)
    resumed = train(bundle, data, tmp_path / "killed", **overrides)
    assert (resumed.state.iteration, resumed.budget.steps) == (2, 4)
    states = [torch.load(tmp_path / name / "training/checkpoint.pt")["state"] for name in ("unbroken", "killed")]
    for part in {"network", "discriminator"} & unbroken.stateful.keys():
        torch.testing.assert_close(states[0][part], states[1][part], rtol=0, atol=0)
    assert record(tmp_path / "killed")["weights_sha256"] == record(tmp_path / "unbroken")["weights_sha256"]


def test_no_run_replaces_another_or_the_shipped_weights(data, tmp_path):
    train("vessel_lite", data, tmp_path)
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=r"other settings \(seed\)"):
        train("vessel_lite", data, tmp_path, seed=1)
    for shipped in ("vessel_lite", "mranet"):
        with pytest.raises(InputError, match="would replace the weights"):
            train("vessel_lite", data, SHIPPED / shipped)
    assert snapshot(tmp_path) == before


def test_every_faulty_label_is_named_before_training(tmp_path):
    data = labelled_folder(tmp_path / "data")
    save(data / "labels/eye1.png", phantom(1)[1][:-1])
    save(data / "labels/eye2.png", ~phantom(2)[1])
    with pytest.raises(InputError, match=r"eye1\.png.*480 x 399.*eye2\.png.*most of the retina"):
        train("vessel_lite", data, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_time_budget_completes_its_schedule(monkeypatch):
    budget, factors, clock = Budget(max_minutes=1), [], iter(np.arange(0, 100, 0.5))
    monkeypatch.setattr("retina_monai.training.budget.monotonic", lambda: next(clock))
    budget.start()
    while budget.progress < 1:
        factors.append(budget.learning_rate_factor)
        budget.count_step()
    assert (len(factors), factors[-1]) == (120, pytest.approx(0, abs=0.01))
    assert max(factors) > 0.99


def test_the_papers_recipes_run_with_the_papers_settings(data, tmp_path):
    mranet = train("mranet", data, tmp_path / "mranet", "paper")
    assert isinstance(mranet.optimizer, torch.optim.SGD)
    assert mranet.optimizer.param_groups[0]["lr"] == pytest.approx(0.01 / (1 + 1e-4 * 3), rel=1e-9)
    gan = train("msr_gan", data, tmp_path / "gan", "paper", vit_width=32, vit_depth=1)
    assert [optimizer.param_groups[0]["lr"] for optimizer in gan.optimizers] == [2e-4, 2e-4]


def test_an_ablation_is_the_bundle_that_is_saved(data, tmp_path):
    train("mranet", data, tmp_path, "scratch", msr=False, mlf=False, equalisation="global")
    assert retina_monai.segment(phantom()[0], bundle=tmp_path).mask.shape == (400, 480)
    assert (tmp_path / "models/model.pt").stat().st_size < 4e6


def test_only_a_weighted_discriminator_learns_and_changes_the_generator(data, tmp_path):
    options = {"conditional": True, "adversarial_kind": "least_squares"}
    plain, gan = (train("msr_gan", data, tmp_path / str(w), "scratch", adversarial_weight=w, **options) for w in (0, 1))
    assert not plain.discriminator_optimizer.state
    assert gan.discriminator_optimizer.state
    assert not torch.equal(plain.module.head.weight, gan.module.head.weight)


def test_a_frozen_network_passes_gradients_and_does_not_move():
    network, image = CNNDiscriminator(image_size=32), torch.rand(2, 1, 32, 32).requires_grad_()
    before = {name: value.clone() for name, value in network.state_dict().items()}
    with frozen(network):
        network(image).sum().backward()
    torch.optim.SGD(network.parameters(), 1).step()
    torch.testing.assert_close(network.state_dict(), before, rtol=0, atol=0)
    assert image.grad.any()
    assert network.training


def test_the_stopping_rule_needs_its_warm_up_and_an_unbroken_streak(data, tmp_path):
    rule, gaps = Equilibrium(warm_up=3, tolerance=0.05, patience=2), [0, 0, 0, 0.01, -0.3, 0.02, -0.04]
    assert [rule.is_reached(step, gap) for step, gap in enumerate(gaps)] == [False] * 6 + [True]
    eager = {f"train::trainer::stopping_rule::{name}": 2 for name in ("warm_up", "tolerance", "patience")}
    train("msr_gan", data, tmp_path, max_steps=50, **eager)
    assert record(tmp_path)["training"]["steps"] == 4


@pytest.mark.parametrize("bundle", vessel_bundles())
def test_two_processes_see_other_patches_and_end_with_the_same_weights(bundle, data, tmp_path):
    overrides = json.dumps(settings(bundle, data, tmp_path / "out"), default=str)
    done = run(*TORCHRUN, __file__, bundle, overrides, tmp_path, env={**os.environ, "PYTHONPATH": "."})
    assert done.returncode == 0, done.stderr
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in range(2))
    assert not torch.equal(first.pop("batch"), second.pop("batch"))
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    shipped = torch.load(SHIPPED / bundle / "models/model.pt")
    unmoved = [name for name, value in first["network"].items() if torch.equal(value, shipped[name])]
    assert len(unmoved) < 0.1 * len(shipped)
    assert all(".attention." in name for name in unmoved)  # a trained gate may be saturated, and get no gradient
    assert record(tmp_path / "out")["training"]["steps"] == 4


@pytest.mark.cuda
@pytest.mark.parametrize("bundle", vessel_bundles())
def test_weights_trained_on_cuda_load_on_a_cpu(bundle, data, tmp_path):
    train(bundle, data, tmp_path, "scratch", device="cuda", workers=0)
    assert all(value.is_cpu for value in torch.load(tmp_path / "models/model.pt").values())
    assert retina_monai.segment(phantom()[0], bundle=tmp_path, device="cpu").mask.shape == (400, 480)


def test_worker_processes_make_the_same_batches(data, tmp_path):
    alone, helped = (train("vessel_lite", data, tmp_path / str(count), "scratch", workers=count) for count in (0, 1))
    torch.testing.assert_close(alone.module.state_dict(), helped.module.state_dict(), rtol=0, atol=0)


if __name__ == "__main__":  # one of torchrun's processes
    ended = {}

    def keep_the_last_step(trainer):
        @trainer.on(Events.ITERATION_COMPLETED)
        def keep():
            ended["batch"] = trainer.state.batch["image"]
            for name in {"network", "discriminator"} & trainer.stateful.keys():
                ended[name] = {key: value.detach().clone() for key, value in trainer.stateful[name].named_parameters()}

    given = json.loads(sys.argv[2])
    rank = train(sys.argv[1], given.pop("dataset_dir"), given.pop("output_dir"), watch=keep_the_last_step).state.rank
    torch.save(ended, f"{sys.argv[3]}/{rank}.pt")
