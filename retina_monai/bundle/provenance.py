"""What `run.json` says of the model behind a result folder."""

import hashlib
import json
import platform
from typing import Any

import cv2
import monai
import numpy as np
import onnxruntime
import torch

import retina_monai
from retina_monai.bundle.record import TrainingRecord
from retina_monai.bundle.workflow import running_parser
from retina_monai.networks import TrainedNetwork

# The parts of a config that make a mask what it is. `train.json` and `inference.json` both have them.
MODEL_KEYS = ("working_diameter", "threshold", "network_def", "prepare", "normalise", "inferer", "postprocessing")


def describe(network: TrainedNetwork) -> dict[str, Any]:
    config, record = running_parser(), TrainingRecord.beside(network.weights)
    pipeline = json.dumps([config[key] for key in (*MODEL_KEYS, "preprocessing")], sort_keys=True, default=str)
    libraries = (retina_monai, monai, torch, onnxruntime, cv2, np)
    return {
        "bundle": config.get("_meta_::name"),
        "model": {
            "weights_sha256": network.weights_hash,
            "threshold": config["threshold"],
            "config_sha256": hashlib.sha256(pipeline.encode()).hexdigest(),
        },
        "engine": network.engine,
        "device": network.device.type,
        "precision": "float32",
        "versions": {"python": platform.python_version()} | {lib.__name__: lib.__version__ for lib in libraries},
        "record_is_of_these_weights": record.weights_sha256 == network.weights_hash,
        "learned_from": record.learned_from,
        "chosen_on": record.chosen_on,
    }
