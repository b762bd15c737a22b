"""A network with its weights, on the fastest engine for its device."""

import os
from pathlib import Path

import onnxruntime
import torch

from retina_monai.devices import select_device
from retina_monai.networks.export import current_export, has_eight_bits
from retina_monai.networks.folding import fold
from retina_monai.networks.weights import load_weights

onnxruntime.disable_telemetry_events()  # for a program that imported it before this package could set the variable


class TrainedNetwork:
    """Call it on a batch, from any thread. ONNX Runtime runs it on a CPU, and PyTorch in half precision on CUDA.

    Args:
        exported: false runs PyTorch on a CPU too.
        threads: for one batch in ONNX Runtime. One is right where each core has an image of its own.
    """

    def __init__(
        self,
        network: torch.nn.Module,
        weights: str | os.PathLike[str],
        device: object = None,
        *,
        exported: bool = True,
        threads: int = 1,
    ) -> None:
        self.weights, self.device = Path(weights), select_device(device)
        self.weights_hash = load_weights(network, self.weights)
        self.dtype = torch.float16 if self.device.type == "cuda" else torch.float32  # of the arithmetic
        self.session = None
        if exported and self.device.type == "cpu":
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = threads
            options.enable_mem_pattern = False  # it would plan, and keep, memory for every new image size
            options.add_session_config_entry("session.force_spinning_stop", "1")
            self.dtype = torch.int8 if has_eight_bits(network) else self.dtype
            model = current_export(network, self.weights, self.weights_hash, eight_bit=self.dtype == torch.int8)
            self.session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        else:
            self.network = fold(network).to(self.device, self.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.engine = "onnxruntime" if self.session else "pytorch"

    def __call__(self, images: torch.Tensor) -> torch.Tensor:
        if self.session:
            return torch.from_numpy(self.session.run(None, {"image": images.numpy()})[0])
        with torch.inference_mode():
            return self.network(images.to(self.dtype)).float()
