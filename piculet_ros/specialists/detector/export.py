"""The child process of `convert.py`: STEP SOURCE TARGET, with the step's options on stdin."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import onnx
from onnx import numpy_helper
from safetensors.numpy import load_file

from piculet_ros.specialists.detector.detr_graph import detr_graph
from piculet_ros.specialists.detector.int8 import quantise
from piculet_ros.specialists.detector.onnx_writer import OPSET


def write_detr(weights: Path, target: Path, config: dict[str, Any]) -> None:
    onnx.save(detr_graph(config, load_file(weights)), target)


def write_int8(graph: Path, target: Path, ranges: dict[str, Any]) -> None:
    onnx.save(quantise(onnx.load(graph), ranges), target)


def write_traced(weights: Path, target: Path, options: dict[str, Any]) -> None:
    import torch
    from transformers import AutoModelForObjectDetection

    model, report = AutoModelForObjectDetection.from_pretrained(
        weights.parent, attn_implementation="eager", dtype=torch.float32, output_loading_info=True
    )
    if report["missing_keys"]:  # transformers would fill them with noise.
        sys.exit(f"its weights lack {min(report['missing_keys'])}")

    class Ends(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, pixel_values: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
            outputs = self.model(pixel_values=pixel_values)
            return outputs.logits, outputs.pred_boxes

    names = ["pixel_values", "logits", "pred_boxes"]
    torch.onnx.export(
        Ends().eval(),
        (torch.zeros(2, 3, options["height"], options["width"]),),
        target,
        input_names=names[:1],
        output_names=names[1:],
        dynamic_axes={name: {0: "batch"} for name in names},
        opset_version=OPSET,
        dynamo=False,  # The newer exporter starts at opset 18, which is past TensorRT 8.6.
    )
    onnx.save(_without_doubles(onnx.load(target)), target)


def _without_doubles(model: onnx.ModelProto) -> onnx.ModelProto:
    """Positions are encoded in FP64. Python 3.10's ONNX Runtime has no cosine for that."""
    double, single = onnx.TensorProto.DOUBLE, onnx.TensorProto.FLOAT
    attributes = [attribute for node in model.graph.node for attribute in node.attribute]
    for attribute in attributes:
        if attribute.name == "to" and attribute.i == double:
            attribute.i = single
    for tensor in (*model.graph.initializer, *(attribute.t for attribute in attributes)):
        if tensor.data_type == double:
            values = numpy_helper.to_array(tensor).astype("float32")
            tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
    return model


STEPS = {"detr": write_detr, "int8": write_int8, "traced": write_traced}

if __name__ == "__main__":
    STEPS[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]), json.load(sys.stdin))
