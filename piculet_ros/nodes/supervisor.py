"""Run the graph's processes where `ros2 launch` is absent, and leave nothing behind."""

from __future__ import annotations

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec

import psutil

from piculet_ros.errors import PiculetError
from piculet_ros.nodes import dds
from piculet_ros.nodes.graph import RESPAWN_DELAY_S, Graph, absolute_name, ros_arguments
from piculet_ros.nodes.signals import held

STOP_GRACE_S = 5.0
_PR_SET_PDEATHSIG = 1


def require_ros() -> None:
    if not (find_spec("rclpy") and find_spec("piculet_msgs") and find_spec("piculet_msgs.msg")):
        raise PiculetError(
            "this needs ROS 2 and piculet_msgs: source your workspace, or run `make` in a checkout"
        )


class Supervisor:
    """A context whose end stops every process."""

    def __init__(self) -> None:
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Supervisor:
        return self

    @held()
    def __exit__(self, *_: object) -> None:
        processes = self._processes.values()
        for process in processes:
            process.terminate()
        due_s = time.monotonic() + STOP_GRACE_S
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(due_s - time.monotonic(), 0))
            _kill_group(process)
        dds.free_shared_memory()

    def start_graph(self, graph: Graph, namespace: str, *ros_args: str) -> None:
        common = ["--ros-args", "-r", f"__ns:={absolute_name(namespace)}", *ros_args]
        for node, parameters in graph.items():
            module = [sys.executable, "-m", "piculet_ros.nodes", node]
            self.start(node, [*module, *common, *ros_arguments(parameters)])

    @held()
    def start(self, name: str, command: Sequence[str]) -> None:
        prctl = ctypes.CDLL(None).prctl
        self._processes[name] = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            # Ctrl-C reaches only this process, so none is interrupted halfway through an import.
            start_new_session=True,
            # If this process is killed outright, the kernel stops the others.
            preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),
        )

    def processes(self) -> list[psutil.Process]:
        return [psutil.Process(process.pid) for process in self._processes.values()]

    def cpu_s(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.processes())

    def check(self) -> None:
        """Restart a process that crashed. One that gave up has said why: exit as it did."""
        for name, process in self._processes.items():
            status = process.poll()
            if status is None:
                continue
            if status > 0:
                raise SystemExit(status)
            how = f"died of signal {-status}" if status else "stopped"
            print(f"piculet: {name} {how}; starting it again", file=sys.stderr)
            _kill_group(process)
            dds.free_shared_memory()
            time.sleep(RESPAWN_DELAY_S)
            self.start(name, process.args)  # type: ignore[arg-type]


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
