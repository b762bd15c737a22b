"""An eight-bit `VesselLite` as an ONNX graph on bytes, with the channels last.

ONNX Runtime's own quantiser wants sample images, and its graph spends a tenth of the time on moving bytes about.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from retina_monai.networks.blocks import whole_steps
from retina_monai.networks.folding import fold
from retina_monai.networks.vessel_lite import CEILING

RUNTIME = "com.microsoft"
Span = tuple[float, float]  # bytes saturate at its ends, which is all that a rectifier does
RECTIFIED, SIGNED = (0, CEILING), (-CEILING, CEILING)


@dataclass(frozen=True)
class Bytes:
    """A tensor of the graph, and the values that its bytes 0 and 255 stand for."""

    name: str
    span: Span

    @property
    def inputs(self) -> tuple[str, np.float32, np.uint8]:
        return self.name, *_step_and_zero(self.span)


def _step_and_zero(span: Span) -> tuple[np.float32, np.uint8]:
    step = (span[1] - span[0]) / 255
    return np.float32(step), np.uint8(round(-span[0] / step))


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """An input is a tensor's name, or a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = output or f"tensor{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def stem(self, layer: Any) -> Bytes:
        """In floats, so that the image may have any range."""
        x = self.node("Conv", "image", layer.weight, layer.bias, **_placement(layer))
        x = self.node("Transpose", x, perm=[0, 2, 3, 1])
        return Bytes(self.node("QuantizeLinear", x, *_step_and_zero(RECTIFIED)), RECTIFIED)

    def conv(self, x: Bytes, layer: Any, span: Span, copies: int = 1) -> Bytes:
        counts, steps = whole_steps(torch.cat([layer.weight] * copies))
        steps = steps.flatten()
        bias = (layer.bias.repeat(copies) / (steps * float(x.inputs[1]))).round().int()
        inputs = *x.inputs, counts.char(), steps, np.int8(0), *_step_and_zero(span), bias
        return Bytes(self.node("QLinearConv", *inputs, domain=RUNTIME, channels_last=1, **_placement(layer)), span)

    def add(self, first: Bytes, second: Bytes, span: Span) -> Bytes:
        return Bytes(
            self.node("QLinearAdd", *first.inputs, *second.inputs, *_step_and_zero(span), domain=RUNTIME), span
        )

    def residual(self, x: Bytes, block: Any) -> Bytes:
        *inner, last = (layers[0] for layers in block.body[::2])
        body = x
        for layer in inner:
            body = self.conv(body, layer, RECTIFIED)
        # Beyond this span, the sum would be cut off anyway.
        return self.add(x, self.conv(body, last, (-x.span[1], CEILING - x.span[0])), RECTIFIED)

    def up(self, x: Bytes, skip: Bytes, block: Any) -> Bytes:
        """Resizing bytes is slow. Giving each channel twice doubles the columns, and broadcasting doubles the rows."""
        x = self.conv(x, block.narrow[0], SIGNED, copies=2)
        one_row = self.node("Reshape", x.name, [0, 0, 1, -1])
        pairs = self.node("Mul", self.node("Shape", one_row), [1, 1, 2, 1])
        two_rows = self.node("Reshape", skip.name, pairs)
        total = self.add(Bytes(two_rows, skip.span), Bytes(one_row, SIGNED), SIGNED)
        return self.residual(
            Bytes(self.node("Reshape", total.name, self.node("Shape", skip.name)), SIGNED), block.refine
        )

    def head(self, x: Bytes, layer: Any) -> None:
        """In floats, so that no logit is rounded across the threshold."""
        logits = self.node("MatMul", self.node("DequantizeLinear", *x.inputs), layer.weight.flatten(1).T)
        logits = self.node("Add", self.node("Transpose", logits, perm=[0, 3, 1, 2]), layer.bias[:, None, None])
        self.node("DepthToSpace", logits, output="pred", blocksize=2, mode="CRD")


def _placement(layer: nn.Conv2d) -> dict[str, Any]:
    return {"strides": layer.stride, "pads": layer.padding * 2}


def eight_bit_model(network: nn.Module) -> onnx.ModelProto:
    folded: Any = fold(network).cpu().requires_grad_(False)
    graph = Graph()
    skips: list[Bytes] = []
    for (layer, _), _, block in folded.down:
        skips.append(graph.residual(graph.conv(skips[-1], layer, RECTIFIED) if skips else graph.stem(layer), block))
    x = skips.pop()
    for block in folded.up:
        x = graph.up(x, skips.pop(), block)
    graph.head(x, folded.head[0])
    ends = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * 4)] for name in ("image", "pred"))
    whole = helper.make_graph(graph.nodes, "VesselLite", next(ends), next(ends), graph.constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)]
    return helper.make_model(whole, opset_imports=opsets, ir_version=8)
