"""Turn a float graph into an int8 one (ONNX's QDQ form), given the ranges of its activations."""

from __future__ import annotations

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Ranges = dict[str, tuple[float, float]]
"""The lowest and highest value to represent, for each tensor that becomes 8-bit."""


def quantise(model: onnx.ModelProto, ranges: Ranges) -> onnx.ModelProto:
    """Each convolution or matrix product that reads a tensor in `ranges` runs in int8."""
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    nodes: list[onnx.NodeProto] = []
    done: set[str] = set()
    # Feature maps are large, so skip connections read them in 8 bits too.
    maps = {node.input[0] for node in model.graph.node if node.op_type == "Conv"} & set(ranges)

    def constant(name: str, value: NDArray) -> str:
        constants[name] = numpy_helper.from_array(value, name)
        return name

    def activation(name: str) -> str:
        if name not in done:
            done.add(name)
            low, high = ranges[name]
            step = (high - low) / 255
            grid = (
                constant(f"{name}.step", np.array(step, np.float32)),
                constant(f"{name}.zero", np.array(round(-low / step), np.uint8)),
            )
            nodes.append(helper.make_node("QuantizeLinear", [name, *grid], [f"{name}.q"]))
            nodes.append(helper.make_node("DequantizeLinear", [f"{name}.q", *grid], [f"{name}.dq"]))
        return f"{name}.dq"

    def weight(name: str, output_axis: int) -> str:
        levels, step = weight_levels(numpy_helper.to_array(constants.pop(name)), output_axis)
        inputs = [constant(f"{name}.q", levels), constant(f"{name}.step", step)]
        inputs.append(constant(f"{name}.zero", np.zeros(len(step), np.int8)))
        nodes.append(helper.make_node("DequantizeLinear", inputs, [name], axis=output_axis))
        return name

    for original in model.graph.node:
        node = onnx.NodeProto()
        node.CopyFrom(original)
        if node.op_type in ("Conv", "MatMul") and node.input[0] in ranges:
            node.input[0] = activation(node.input[0])
            node.input[1] = weight(node.input[1], 0 if node.op_type == "Conv" else 1)
        else:
            node.input[:] = [activation(name) if name in maps else name for name in node.input]
        nodes.append(node)
    graph = helper.make_graph(
        nodes, model.graph.name, model.graph.input, model.graph.output, list(constants.values())
    )
    return helper.make_model_gen_version(graph, opset_imports=model.opset_import)


def weight_levels(weights: NDArray, output_axis: int) -> tuple[NDArray[np.int8], NDArray]:
    """Whole-number weights, and the size of their step for each output channel.

    Without VNNI, x86 adds the products of two neighbouring input channels in 16 bits, which
    saturate if the two weights sum to more than 128. Keeping every such sum in range costs far
    less precision than the usual cure of 7-bit weights, and every CPU then computes the same.
    """
    by_output = np.moveaxis(weights, output_axis, 0)
    others = tuple(range(1, weights.ndim))
    largest = np.abs(by_output).max(others, keepdims=True)
    if by_output.shape[1] % 2:  # Which channels are paired is then the library's choice.
        largest_pair = 2 * largest
    else:
        largest_pair = np.abs(by_output[:, ::2] + by_output[:, 1::2]).max(others, keepdims=True)
    step = np.maximum(np.maximum(largest, largest_pair) / 127, 1e-12).astype(np.float32)
    levels = np.round(by_output / step).astype(np.int8)
    return np.moveaxis(levels, 0, output_axis), step.ravel()
