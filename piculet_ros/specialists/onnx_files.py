"""Tell a folder's ONNX models apart by their shapes, since publishers name the files freely."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from piculet_ros.errors import ModelError
from piculet_ros.runtime.cache import compiled, digest, slug

if TYPE_CHECKING:
    from onnx import ValueInfoProto


@dataclass(frozen=True)
class Port:
    """An input or an output."""

    name: str
    shape: list[int]
    """With 0 for each axis that is free."""
    fp32: bool


@dataclass(frozen=True)
class Outline:
    """An ONNX model without its weights."""

    inputs: list[Port]
    outputs: list[Port]
    metadata: dict[str, str]
    first_operators: list[str]


def read_outlines(folder: Path) -> dict[Path, Outline]:
    """Of every ONNX model in the folder and below it."""
    return {path: read_outline(path) for path in sorted(folder.rglob("*.onnx"))}


def read_outline(path: Path) -> Outline:
    """It is cached, since importing `onnx` and parsing the weights would slow every start."""
    name = f"outlines/{slug(path.name, digest(path))}"
    inputs, outputs, *rest = json.loads(bytes(compiled(name, lambda: _parse(path))))
    return Outline([Port(**i) for i in inputs], [Port(**o) for o in outputs], *rest)


def only(paths: Sequence[Path], what: str, folder: Path) -> Path:
    if not paths:
        raise ModelError(f"{folder} holds no {what}")
    if len(paths) > 1:
        names = ", ".join(path.name for path in paths)
        raise ModelError(f"{folder} holds more than one {what} ({names}); keep one")
    return paths[0]


def _parse(path: Path) -> bytes:
    import onnx
    from google.protobuf.message import DecodeError

    def ports(values: Iterable[ValueInfoProto]) -> list[Port]:
        return [
            Port(
                value.name,
                [max(axis.dim_value, 0) for axis in value.type.tensor_type.shape.dim],
                value.type.tensor_type.elem_type == onnx.TensorProto.FLOAT,
            )
            for value in values
        ]

    try:
        model = onnx.load(path, load_external_data=False)
    except DecodeError as error:
        raise ModelError(f"{path} is not an ONNX model") from error
    graph = model.graph
    if not (graph.input and graph.output):
        raise ModelError(f"{path} is not an ONNX model")
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    operators = [node.op_type for node in graph.node[:8]]
    fields = ports(graph.input), ports(graph.output), metadata, operators
    return json.dumps(fields, default=asdict).encode()
