"""Tell from a model's files which family of detector it is."""

from __future__ import annotations

import json
from pathlib import Path

from piculet_ros.errors import ModelError, PiculetError
from piculet_ros.runtime.hub import fetch
from piculet_ros.specialists.detector.detr import Detr
from piculet_ros.specialists.detector.fit import FIT_FILE
from piculet_ros.specialists.detector.network import Network
from piculet_ros.specialists.detector.rt_detr import RtDetr
from piculet_ros.specialists.detector.yolo import PpYoloE, Yolo

WEIGHTS = "model.safetensors"
PADDLE_CONFIGS = ("infer_cfg.yml", "inference.yml")
FILES = ("config.json", "preprocessor_config.json", WEIGHTS, "*.onnx", *PADDLE_CONFIGS, FIT_FILE)
CHECKPOINTS: dict[str, type[Detr | RtDetr]] = {
    "detr": Detr,
    "rt_detr": RtDetr,
    "rt_detr_v2": RtDetr,
    "d_fine": RtDetr,
}


def find_network(name: str) -> Network:
    """Takes a hub name, a folder or an ONNX file. A checkpoint is converted on first use."""
    path = Path(name).expanduser()
    try:
        if path.is_file():
            return _export(name, path)
        folder = fetch(name, FILES)
        if (folder / WEIGHTS).is_file():
            return _checkpoint(name, folder / WEIGHTS)
        exports = sorted(folder.glob("*.onnx"))
        if len(exports) != 1:
            raise ModelError(f"{name} must hold {WEIGHTS} or one ONNX file, not {len(exports)}")
        return _export(name, exports[0])
    except PiculetError:
        raise
    except Exception as error:  # JSON, YAML and protobuf each have their own for a damaged file.
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise ModelError(f"{name} cannot be read as a detector: {cause}") from error


def _checkpoint(name: str, weights: Path) -> Network:
    config = json.loads(weights.with_name("config.json").read_bytes())
    if (kind := config["model_type"]) not in CHECKPOINTS:
        raise ModelError(
            f"{name} is a {kind!r} model; a detector is one of {', '.join(CHECKPOINTS)}"
        )
    return CHECKPOINTS[kind](name, weights, config)


def _export(name: str, path: Path) -> Network:
    for config in map(path.with_name, PADDLE_CONFIGS):
        if config.is_file():
            return PpYoloE(name, path, config)
    return Yolo(name, path)
