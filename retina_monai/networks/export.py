"""ONNX exports, stamped with the weights and the network that they were made from."""

import contextlib
import hashlib
import io
import warnings
from pathlib import Path

import platformdirs
import torch

from retina_monai.io.files import write_atomically
from retina_monai.networks.folding import fold
from retina_monai.networks.vessel_lite import VesselLite

TRACE_SIDE_PX = 128
SUFFIXES = {False: ".onnx", True: ".int8.onnx"}  # by whether it is in eight bits


def _stamp(network: torch.nn.Module, weights_hash: str) -> bytes:
    return hashlib.sha256(f"{weights_hash} {network!r}".encode()).hexdigest().encode()


def has_eight_bits(network: torch.nn.Module) -> bool:
    return type(network) is VesselLite and network.eight_bit  # a subclass may compute anything


def export(network: torch.nn.Module, weights_hash: str, *, eight_bit: bool = False) -> bytes:
    """An ONNX model for any batch and image size, folded. One in eight bits runs on ONNX Runtime alone."""
    import onnx  # slow to import, and needed only after training

    from retina_monai.networks.eight_bit import eight_bit_model

    model = eight_bit_model(network) if eight_bit else onnx.load_from_string(_traced(fold(network).cpu()))
    onnx.helper.set_model_props(model, {"stamp": _stamp(network, weights_hash).decode()})
    return model.SerializeToString()


def _traced(network: torch.nn.Module) -> bytes:
    first_layer = next(module for module in network.modules() if isinstance(module, torch.nn.Conv2d))
    sample = torch.zeros(1, first_layer.in_channels, TRACE_SIDE_PX, TRACE_SIDE_PX)
    axes = {name: {0: "batch", 2: "rows", 3: "columns"} for name in ("image", "pred")}
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # the tracing exporter is deprecated, but many times as quick
        torch.onnx.export(
            network,
            (sample,),
            buffer,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=["image"],
            output_names=["pred"],
            dynamic_axes=axes,
        )
    return buffer.getvalue()


def write_exports(network: torch.nn.Module, weights: Path, weights_hash: str) -> None:
    for eight_bit in {False, has_eight_bits(network)}:
        write_atomically(weights.with_suffix(SUFFIXES[eight_bit]), export(network, weights_hash, eight_bit=eight_bit))


def current_export(network: torch.nn.Module, weights: Path, weights_hash: str, *, eight_bit: bool = False) -> bytes:
    """The export beside the weights if it is theirs, else one from the user's cache, made if need be."""
    stamp, suffix = _stamp(network, weights_hash), SUFFIXES[eight_bit]
    cached = platformdirs.user_cache_path("retina-monai") / f"{stamp.decode()}{suffix}"
    for path in (weights.with_suffix(suffix), cached):
        if path.is_file() and stamp in (model := path.read_bytes())[-256:]:  # it is the last field of the file
            return model
    model = export(network, weights_hash, eight_bit=eight_bit)
    with contextlib.suppress(OSError):  # a read-only home costs only the time to export again
        write_atomically(cached, model)
    return model
