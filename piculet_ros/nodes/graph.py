"""Which nodes make up the graph, and with what parameters. `up` and the launch files share it.

`ros2 launch` imports this under the system's Python, so it may need nothing but PyYAML.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from piculet_ros.errors import InputError
from piculet_ros.nodes.dds import CONFIG
from piculet_ros.nodes.settings import GROUPS, checked, hint, node_specs
from piculet_ros.specialists.settings import PerceptionSettings

PRESETS = ("cpu", "desktop_gpu", "jetson")
RESPAWN_DELAY_S = 2.0
MAX_VALUES = 10_000

Graph = dict[str, dict[str, Any]]
"""Each node's parameters."""


def plan(
    preset: str = "cpu",
    params_files: Sequence[Path] = (),
    cameras: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    nodes: Sequence[str] = (),
) -> Graph:
    """Lay the files over the preset, then `settings` and the camera topics over those.

    A mistake is refused here, before any node starts. `nodes` keeps only some, for one host.
    """
    if preset not in PRESETS:
        raise InputError(f"preset is {preset!r}; choose from {', '.join(PRESETS)}")
    if unknown := set(nodes) - set(GROUPS):
        raise InputError(f"there is no node {min(unknown)!r}; choose from {', '.join(GROUPS)}")
    graph: Graph = {node: {} for node in GROUPS}
    layers = [read_params(path) for path in (CONFIG / f"{preset}.yaml", *params_files)]
    for layer in (*layers, _shared_out(settings or {})):
        for node, values in layer.items():
            graph[node] |= values
    if cameras:
        graph["perception"]["camera_topics"] = [absolute_name(topic) for topic in cameras]
    # A closer look uses perception's detector, unless the reasoner is given its own.
    inherited = {spec.name for spec in PerceptionSettings.specs()} & graph["perception"].keys()
    graph["reasoner"] = {name: graph["perception"][name] for name in inherited} | graph["reasoner"]
    return {node: checked(node, graph[node]) for node in nodes or GROUPS}


def ros_arguments(parameters: Mapping[str, Any]) -> list[str]:
    """What follows `--ros-args`. JSON is YAML that keeps a text such as "50" a text."""
    arguments = []
    for name, value in parameters.items():
        spelt = json.dumps([""] if value == () else value, ensure_ascii=False)
        arguments += ["-p", f"{name}:={spelt}"]
    return arguments


def absolute_name(name: str) -> str:
    """A topic or namespace as typed, with its leading slash."""
    absolute = "/" + name.strip("/")
    if not re.fullmatch(r"(/[A-Za-z_]\w*)+|/", absolute, re.ASCII):
        raise InputError(f"{name!r} is not a ROS name: use letters, digits, _ and /")
    return absolute


def read_params(path: Path) -> Graph:
    """A ROS parameter file. A node's own section wins over `/**`, whatever the namespace."""
    try:
        _check_size(content := path.expanduser().read_bytes())
        document = yaml.safe_load(content) or {}
        shared: dict[str, Any] = {}
        own: Graph = {node: {} for node in GROUPS}
        for key, value in _flatten(document):
            section, found, name = key.partition(".ros__parameters.")
            node = re.split(r"[./]", section)[-1]
            if not found:
                raise InputError(f"{key} must be under NODE: ros__parameters:")
            if node in ("*", "**"):
                shared[name] = value
            elif node in own:
                own[node][name] = value
            else:
                raise InputError(f"there is no node {section!r}; choose from {', '.join(own)}, /**")
        return {node: values | own[node] for node, values in _shared_out(shared).items()}
    except (yaml.YAMLError, RecursionError, InputError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _check_size(content: bytes) -> None:
    """With aliases, a few lines can stand for more values than there is memory for."""
    nodes = [yaml.compose(content, yaml.SafeLoader)]
    for node in nodes:
        if isinstance(node, yaml.MappingNode):
            nodes += [value for _, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            nodes += node.value
        if len(nodes) > MAX_VALUES:
            raise InputError(f"it has over {MAX_VALUES:,} values, with its aliases spelt out")


def _flatten(document: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    if not isinstance(document, dict):
        raise InputError("it is not a ROS parameter file")
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        elif not (key == "ros__parameters" and value is None):  # All of it is commented out.
            yield f"{prefix}{key}", value


def _shared_out(values: Mapping[str, Any]) -> Graph:
    """Each value goes to the nodes that know it. One that none knows is an error."""
    specs = {node: node_specs(node, values) for node in GROUPS}
    known = {name: spec for each in specs.values() for name, spec in each.items()}
    for name in values.keys() - known:
        raise InputError(f"no node has a parameter {name!r}{hint(name, known)}")
    return {node: {k: v for k, v in values.items() if k in specs[node]} for node in GROUPS}
