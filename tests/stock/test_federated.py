"""Two hospitals, each with its own folder. Only weights and figures pass between them and the server."""

import pytest
import torch
from monai.fl.client import MonaiAlgo
from monai.fl.utils.exchange_object import ExchangeObject

import retina_monai
from tests.commands import snapshot
from tests.phantoms import dice, phantom, save
from tests.stock.bundles import data_for, small

pytestmark = pytest.mark.filterwarnings("ignore:executing the bundle config")


def hospital(bundle, folder, **settings):
    settings |= {"dataset_dir": str(folder), "device": "cpu"}
    client = MonaiAlgo(str(bundle), train_kwargs=dict(settings), eval_kwargs=dict(settings))
    client.initialize({"client_name": folder.name})
    return client


def federated_round(clients, weights):
    changes = []
    for client in clients:
        client.train(ExchangeObject(weights=weights))
        changes.append(client.get_weights())
    steps = [change.statistics["num_executed_iterations"] for change in changes]
    means = {key: sum(change.weights[key] for change in changes) / len(changes) for key in weights}
    return {key: (value + means[key]).to(value.dtype) for key, value in weights.items()}, steps


def scores(clients, weights):
    return [client.evaluate(ExchangeObject(weights=weights)).metrics["dice"] for client in clients]


def test_two_rounds_between_two_folders_teach_a_network_that_knew_nothing(tmp_path):
    bundle = small("vessel_lite", tmp_path, batch_size=4)
    for seed in range(4):
        for kind, pixels in zip(("images", "labels"), phantom(seed), strict=True):
            save(tmp_path / f"hospital{seed % 2}/{kind}/eye{seed}.png", pixels)
    before = snapshot(tmp_path)
    settings = {"from_scratch": True, "max_steps": 40, "learning_rate": 0.01}
    clients = [hospital(bundle, tmp_path / f"hospital{n}", seed=n, **settings) for n in range(2)]
    weights = {key: value.clone() for key, value in clients[0].trainer.network.state_dict().items()}
    history = [scores(clients, weights)]
    for _ in range(2):
        weights, steps = federated_round(clients, weights)
        assert steps == [40, 40]
        history.append(scores(clients, weights))
    for client in clients:
        client.finalize()
    assert all(start < first < second for start, first, second in zip(*history, strict=True))
    assert snapshot(tmp_path) == before
    torch.save({"model": weights}, bundle / "models/model.pt")
    photograph, vessels = phantom(99)
    assert dice(retina_monai.segment(photograph, bundle=bundle).mask, vessels) > 0.6


@pytest.mark.parametrize("name", ["anatomy", "mranet", "msr_gan"])
def test_each_round_of_the_other_bundles_starts_from_the_servers_weights(name, tmp_path):
    bundle = small(name, tmp_path)
    client = hospital(bundle, data_for(name, tmp_path / "data"), learning_rate=1e-5)
    own = torch.load(bundle / "models/model.pt")
    parameters = [key for key, _ in client.trainer.network.named_parameters()]
    for sent in (own, own | {key: own[key] + 0.01 for key in parameters}):
        weights, steps = federated_round([client], sent)
        assert steps == [2]
        assert 0 < max((weights[key] - sent[key]).abs().max() for key in parameters) < 0.001
    assert scores([client], own) > scores([client], {key: value * 0 for key, value in own.items()})
