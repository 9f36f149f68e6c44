"""DETR with a ResNet backbone, written as an ONNX graph straight from its checkpoint.

Tracing the transformers model needs PyTorch and timm, takes a minute, and names its tensors
differently from one version to the next. This takes a second, and each tensor has the name of the
layer that made it, which is what the int8 ranges are keyed by.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto

from piculet_ros.specialists.detector.onnx_writer import Writer

BACKBONE = "model.backbone.model"


def detr_graph(config: Mapping[str, Any], weights: Mapping[str, NDArray]) -> onnx.ModelProto:
    """Normalised `pixel_values` (NCHW, any size) to `logits` and `pred_boxes`, as transformers."""
    net = Writer({transformers_name(name): value for name, value in weights.items()})
    kernel, bias = (weights[f"model.input_projection.{part}"] for part in ("weight", "bias"))
    features = net.conv(_resnet(net, "pixel_values"), kernel, bias)
    width = config["d_model"]
    positions = _sine_positions(net, features, width)
    memory = net.op("Transpose", net.reshape(features, 0, 0, -1), perm=[0, 2, 1])
    for index in range(config["encoder_layers"]):
        layer, heads = f"model.encoder.layers.{index}", config["encoder_attention_heads"]
        placed = net.op("Add", memory, positions)
        memory = _attend(net, f"{layer}.self_attn", heads, memory, placed, placed, memory)
        memory = _feed_forward(net, layer, memory)
    keys = net.op("Add", memory, positions)

    slots = weights["model.query_position_embeddings.weight"]
    batch = net.op("Shape", features, end=1)
    shape = net.op("Concat", batch, net.integers(*slots.shape), axis=0)
    state, queries = net.op("Expand", net.floats(0.0), shape), net.floats(slots)
    for index in range(config["decoder_layers"]):
        layer, heads = f"model.decoder.layers.{index}", config["decoder_attention_heads"]
        placed = net.op("Add", state, queries)
        state = _attend(net, f"{layer}.self_attn", heads, state, placed, placed, state)
        placed = net.op("Add", state, queries)
        state = _attend(net, f"{layer}.encoder_attn", heads, state, placed, keys, memory)
        state = _feed_forward(net, layer, state)
    state = net.layer_norm(state, "model.decoder.layernorm")

    net.op("Identity", net.linear(state, "class_labels_classifier"), out="logits")
    for index in range(2):
        state = net.op("Relu", net.linear(state, f"bbox_predictor.layers.{index}"))
    net.op("Sigmoid", net.linear(state, "bbox_predictor.layers.2"), out="pred_boxes")
    classes = len(weights["class_labels_classifier.bias"])
    return net.model(
        inputs={"pixel_values": ["batch", 3, "height", "width"]},
        outputs={"logits": ["batch", len(slots), classes], "pred_boxes": ["batch", len(slots), 4]},
    )


def transformers_name(name: str) -> str:
    """What transformers calls a checkpoint's weight, in a DETR with its own ResNet, not timm's."""
    name = name.replace("backbone.conv_encoder.", "backbone.").replace("out_proj", "o_proj")
    name = re.sub(r"(layers\.\d+)\.fc", r"\1.mlp.fc", name)
    timm = rf"{BACKBONE}\.(?:layer(\d)\.(\d+)\.)?(conv|bn|downsample\.)(\d)\.(\w+)"
    if not (match := re.fullmatch(timm, name)):
        return name
    stage, block, kind, number, part = match.groups()
    role = "convolution" if kind == "conv" or number == "0" else "normalization"
    if stage is None:
        return f"{BACKBONE}.embedder.embedder.{role}.{part}"
    unit = "shortcut" if kind == "downsample." else f"layer.{int(number) - 1}"
    return f"{BACKBONE}.encoder.stages.{int(stage) - 1}.layers.{block}.{unit}.{role}.{part}"


def _resnet(net: Writer, pixels: str) -> str:
    x = net.op("Relu", net.conv_norm(pixels, f"{BACKBONE}.embedder.embedder", stride=2))
    x = net.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage in range(4):
        for index in count():
            block = f"{BACKBONE}.encoder.stages.{stage}.layers.{index}"
            if f"{block}.layer.0.convolution.weight" not in net.weights:
                break
            name, stride = f"backbone.layer{stage + 1}.{index}", 2 if stage and not index else 1
            y = net.op("Relu", net.conv_norm(x, f"{block}.layer.0"), out=f"{name}.relu1")
            y = net.op("Relu", net.conv_norm(y, f"{block}.layer.1", stride), out=f"{name}.relu2")
            y = net.conv_norm(y, f"{block}.layer.2")
            if f"{block}.shortcut.convolution.weight" in net.weights:
                x = net.conv_norm(x, f"{block}.shortcut", stride)
            x = net.op("Relu", net.op("Add", y, x), out=name)
    return x


def _sine_positions(net: Writer, features: str, width: int) -> str:
    """One row per cell of the feature map: waves of its y in the first half, of its x after."""
    channel = np.arange(width)
    frequency = 2 * math.pi / 10000 ** (channel % (width // 2) // 2 * 4 / width)
    shape, angles = net.op("Shape", features), []
    for axis, used in ((2, channel < width // 2), (3, channel >= width // 2)):
        cells = net.op("Gather", shape, net.constant(np.array(axis, np.int64)))
        cells = net.op("Cast", cells, to=TensorProto.FLOAT)
        steps = net.op("Range", net.floats(0.0), cells, net.floats(1.0))
        share = net.op("Div", net.op("Add", steps, net.floats(1.0)), cells)
        share = net.reshape(share, *((-1, 1, 1) if axis == 2 else (1, -1, 1)))
        angles.append(net.op("Mul", share, net.floats(frequency * used)))
    cosine_phase = net.floats(channel % 2 * math.pi / 2)
    waves = net.op("Sin", net.op("Add", net.op("Add", *angles), cosine_phase))
    return net.reshape(waves, 1, -1, width)


def _attend(
    net: Writer, name: str, heads: int, residual: str, query: str, key: str, value: str
) -> str:
    width = len(net.weights[f"{name}.q_proj.bias"])

    def by_head(x: str, projection: str, perm: list[int], gain: float = 1.0) -> str:
        x = net.linear(x, f"{name}.{projection}", gain)
        return net.op("Transpose", net.reshape(x, 0, 0, heads, width // heads), perm=perm)

    query = by_head(query, "q_proj", [0, 2, 1, 3], gain=(width // heads) ** -0.5)
    affinity = net.op("MatMul", query, by_head(key, "k_proj", [0, 2, 3, 1]))
    mixed = net.op(
        "MatMul", net.op("Softmax", affinity, axis=-1), by_head(value, "v_proj", [0, 2, 1, 3])
    )
    mixed = net.reshape(net.op("Transpose", mixed, perm=[0, 2, 1, 3]), 0, 0, width)
    update = net.linear(mixed, f"{name}.o_proj")
    return net.layer_norm(net.op("Add", residual, update), f"{name}_layer_norm")


def _feed_forward(net: Writer, layer: str, x: str) -> str:
    hidden = net.op("Relu", net.linear(x, f"{layer}.mlp.fc1"), out=f"{layer}.hidden")
    update = net.linear(hidden, f"{layer}.mlp.fc2")
    return net.layer_norm(net.op("Add", x, update), f"{layer}.final_layer_norm")
