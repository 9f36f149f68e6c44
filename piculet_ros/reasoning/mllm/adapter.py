"""A LoRA adapter in PEFT's format, read without torch so that every back end can merge it."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from piculet_ros.errors import ModelError
from piculet_ros.reasoning.mllm.checkpoint import blamed, read_json

CONFIG_FILE = "adapter_config.json"
WEIGHTS_FILE = "adapter_model.safetensors"
MANIFEST_FILE = "piculet.json"
"""Written by `piculet tune`, with at least `version` and `base_model`."""
FORMAT_VERSION = 1

# With these options an adapter's files look like plain LoRA, but merging them is wrong.
_UNMERGEABLE = ("alora_invocation_tokens", "fan_in_fan_out", "layer_replication", "use_dora")


@dataclass(frozen=True, eq=False)
class Adapter:
    folder: Path
    factors: dict[str, tuple[NDArray[np.float32], NDArray[np.float32]]]
    """By the name of a weight, the two thin matrices whose product is added to it."""

    @classmethod
    def read(cls, folder: str | Path, mllm: str | None = None) -> Adapter:
        """Raises ModelError unless the folder holds an adapter, made for `mllm` if one is given."""
        import ml_dtypes  # noqa: F401  Teaches NumPy the bfloat16 in which one may be saved.

        folder = Path(folder).expanduser()
        for name in (CONFIG_FILE, WEIGHTS_FILE):
            if not (folder / name).is_file():
                raise ModelError(f"{folder} holds no adapter: it has no {name}")
        config, manifest = read_json(folder / CONFIG_FILE), _read_manifest(folder / MANIFEST_FILE)
        base = str(manifest.get("base_model") or config.get("base_model_name_or_path") or "")
        if mllm is not None and not _same_model(base, mllm):
            raise ModelError(f"the adapter {folder} is for {base or 'no named model'}, not {mllm}")
        if config.get("peft_type") != "LORA" or any(map(config.get, _UNMERGEABLE)):
            raise ModelError(f"the adapter {folder} is not plain LoRA")
        with blamed(f"cannot read the adapter {folder}"):
            return cls(folder, _factors(load_file(folder / WEIGHTS_FILE), config))

    def check_fit(self, shapes: Mapping[str, Sequence[int]]) -> None:
        """`shapes` are those of the model's weights."""
        for name, (up, down) in self.factors.items():
            if tuple(shapes.get(name, ())) != (len(up), down.shape[1]):
                raise ModelError(
                    f"the adapter {self.folder} is for another model: its {name} does not fit"
                )

    def change(self, name: str) -> NDArray[np.float32]:
        up, down = self.factors[name]
        return up @ down

    def digest(self, names: Iterable[str]) -> str:
        """A hash of what it does to these weights."""
        hashed = hashlib.sha256()
        for name in sorted(names):
            hashed.update(b"".join([name.encode(), *(f.tobytes() for f in self.factors[name])]))
        return hashed.hexdigest()


def _read_manifest(path: Path) -> dict[str, Any]:
    """An adapter that PEFT alone wrote has none."""
    manifest = read_json(path) if path.exists() else {}
    if manifest.get("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise ModelError(f"{path} has format version {manifest['version']}: upgrade Piculet")
    return manifest


def _same_model(first: str, second: str) -> bool:
    """A model keeps its last name when it is copied from the hub to a folder on a vehicle."""

    def last_name(model: str) -> str:
        snapshot = re.search(r"models--[^/]+--([^/]+)/snapshots/", model)
        return (snapshot[1] if snapshot else Path(model).absolute().name).casefold()

    return bool(first) and last_name(first) == last_name(second)


def _factors(tensors: dict[str, NDArray[Any]], config: dict[str, Any]) -> dict[str, Any]:
    factors = {}
    for key in [key for key in tensors if key.endswith(".lora_A.weight")]:
        layer = key.removeprefix("base_model.model.").removesuffix(".lora_A.weight")
        down = tensors.pop(key).astype(np.float32)
        up = tensors.pop(key.replace(".lora_A.", ".lora_B.")).astype(np.float32)
        if (up.ndim, down.ndim) != (2, 2) or up.shape[1] != len(down):
            raise ValueError(f"{layer} is not LoRA on a linear layer")
        up *= _alpha(layer, config) / len(down) ** (0.5 if config.get("use_rslora") else 1)
        if not (np.isfinite(up).all() and np.isfinite(down).all()):
            raise ValueError(f"{layer} holds NaN or infinity")
        factors[f"{layer}.weight"] = up, down
    # PEFT saves the frozen output layer beside its LoRA.
    if other := [key for key in tensors if ".base_layer." not in key]:
        raise ValueError(f"{other[0]} is not plain LoRA")
    if not factors:
        raise ValueError("it is empty")
    return factors


def _alpha(layer: str, config: dict[str, Any]) -> float:
    patterns = (config.get("alpha_pattern") or {}).items()
    special = (alpha for pattern, alpha in patterns if re.fullmatch(rf"(.*\.)?({pattern})", layer))
    return float(next(special, config["lora_alpha"]))
