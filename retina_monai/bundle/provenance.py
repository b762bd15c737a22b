"""What a result folder records of the model behind its masks."""

import hashlib
import platform
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import cv2
import monai
import numpy as np
import onnxruntime
import torch

import retina_monai
from retina_monai.bundle import format1
from retina_monai.bundle.identity import config_digest
from retina_monai.bundle.record import TrainingRecord
from retina_monai.networks import TrainedNetwork
from retina_monai.networks.weights import read_state


def describe(network: TrainedNetwork, settings: Mapping[str, Any]) -> dict[str, Any]:
    record = TrainingRecord.beside(network.weights)
    libraries = (retina_monai, monai, torch, onnxruntime, cv2, np)
    seen = {name: value for name, value in asdict(record).items() if name not in ("weights_sha256", "training")}
    return {
        "bundle": settings.get("_meta_", {}).get("name"),
        "model": {
            "weights_sha256": network.weights_hash,
            "parameters_sha256": _parameters_digest(read_state(network.weights.read_bytes())),
            "threshold": settings.get("threshold"),
            "config_sha256": config_digest(settings),
            "format_1_config_sha256": format1.config_digests(settings),
        },
        "engine": network.engine,
        "device": network.device.type,
        "precision": str(network.dtype).removeprefix("torch."),
        "versions": {"python": platform.python_version()} | {lib.__name__: str(lib.__version__) for lib in libraries},
        "record_is_of_these_weights": record.weights_sha256 == network.weights_hash,
        **seen,
    }


def _parameters_digest(state: Mapping[str, torch.Tensor]) -> str:
    """The same however the file was saved."""
    digest = hashlib.sha256()
    for name in sorted(state):
        digest.update(name.encode() + state[name].float().numpy().tobytes())
    return digest.hexdigest()
