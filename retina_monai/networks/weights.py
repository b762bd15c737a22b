"""Weights on disk: a plain state dictionary that loads on any device."""

import hashlib
import io
import pickle
from pathlib import Path

import torch

from retina_monai.errors import InputError


def load_weights(network: torch.nn.Module, path: Path) -> str:
    """Load weights that must fit exactly, and return their file's SHA-256."""
    try:
        data = path.read_bytes()
        state = read_state(data)
    except (OSError, RuntimeError, EOFError, ValueError, pickle.UnpicklingError):
        raise InputError(f"{path} is missing or does not hold weights") from None
    try:
        network.load_state_dict(state)
    except (RuntimeError, TypeError):
        raise InputError(f"the weights in {path} don't fit the network that the config describes") from None
    return hashlib.sha256(data).hexdigest()


def read_state(data: bytes) -> dict[str, torch.Tensor]:
    """The weights in a file of their own, or in a checkpoint that holds them under `model`, as MONAI's do."""
    state = torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
    return state["model"] if isinstance(state, dict) and isinstance(state.get("model"), dict) else state


def copy_weights(network: torch.nn.Module) -> dict[str, torch.Tensor]:
    return {name: value.to("cpu", copy=True).contiguous() for name, value in network.state_dict().items()}


def serialise(state: object) -> bytes:
    buffer = io.BytesIO()
    torch.save(state, buffer)
    return buffer.getvalue()
