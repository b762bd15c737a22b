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

TRACE_SIDE_PX = 128


def _stamp(network: torch.nn.Module, weights_hash: str) -> bytes:
    return hashlib.sha256(f"{weights_hash} {network!r}".encode()).hexdigest().encode()


def export(network: torch.nn.Module, weights_hash: str) -> bytes:
    """An ONNX model for any batch and image size, folded."""
    import onnx  # slow to import, and needed only after training

    stamp, network = _stamp(network, weights_hash), fold(network).cpu()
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
    model = onnx.load_from_string(buffer.getvalue())
    onnx.helper.set_model_props(model, {"stamp": stamp.decode()})
    return model.SerializeToString()


def current_export(network: torch.nn.Module, weights: Path, weights_hash: str) -> bytes:
    """The export beside the weights if it is theirs, else one from the user's cache, made if need be."""
    stamp = _stamp(network, weights_hash)
    cached = platformdirs.user_cache_path("retina-monai") / f"{stamp.decode()}.onnx"
    for path in (weights.with_suffix(".onnx"), cached):
        if path.is_file() and stamp in (model := path.read_bytes())[-256:]:  # it is the last field of the file
            return model
    model = export(network, weights_hash)
    with contextlib.suppress(OSError):  # a read-only home costs only the time to export again
        write_atomically(cached, model)
    return model
