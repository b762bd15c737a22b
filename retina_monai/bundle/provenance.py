"""What `run.json` says of the model behind a result folder."""

import hashlib
import json
import platform
from collections.abc import Mapping
from typing import Any

import cv2
import monai
import numpy as np
import onnxruntime
import torch

import retina_monai
from retina_monai.bundle.record import TrainingRecord
from retina_monai.bundle.workflow import references
from retina_monai.networks import TrainedNetwork

MODEL_PARTS = ("network_def", "prepare", "equalise", "normalise", "inferer", "postprocessing")


def model_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that make a mask what it is, with those they refer to. `train.json` and `inference.json` share them."""
    keys = [key for key in MODEL_PARTS if key in config]
    for key in keys:
        keys += {name.split("::")[0] for name in references(config[key])} - set(keys)
    return {key: value for key, value in config.items() if key in keys}


def describe(network: TrainedNetwork, settings: Mapping[str, Any]) -> dict[str, Any]:
    record = TrainingRecord.beside(network.weights)
    pipeline = json.dumps([model_settings(settings), settings["preprocessing"]], sort_keys=True, default=str)
    libraries = (retina_monai, monai, torch, onnxruntime, cv2, np)
    return {
        "bundle": settings.get("_meta_", {}).get("name"),
        "model": {
            "weights_sha256": network.weights_hash,
            "threshold": settings["threshold"],
            "config_sha256": hashlib.sha256(pipeline.encode()).hexdigest(),
        },
        "engine": network.engine,
        "device": network.device.type,
        "precision": str(network.dtype).removeprefix("torch."),
        "versions": {"python": platform.python_version()} | {lib.__name__: lib.__version__ for lib in libraries},
        "record_is_of_these_weights": record.weights_sha256 == network.weights_hash,
        "learned_from": record.learned_from,
        "chosen_on": record.chosen_on,
        "signatures": record.signatures,
    }
