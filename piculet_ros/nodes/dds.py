"""Fast DDS's housekeeping: a profile under which large frames arrive, and its shared memory."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import MutableMapping
from pathlib import Path

CONFIG = Path(__file__).with_name("config")

PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
"""Fast DDS 2 reads the second. Fast DDS 3 (Kilted on) reads both, and fails on the repeat."""


def use_profile(environ: MutableMapping[str, str] = os.environ) -> None:
    """Call before `rclpy.init`. A profile of the user's own is left in force."""
    if any(environ.get(name) for name in PROFILE_VARIABLES):
        return
    # Humble knows no discovery range, so it would add no UDP transport for one.
    ranged = environ.get("ROS_DISTRO") != "humble"
    local = environ.get("ROS_LOCALHOST_ONLY") == "1" or (
        ranged and environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    )
    profile = CONFIG / ("dds_localhost.xml" if local else "dds.xml")
    prefixes = environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    libraries = (Path(prefix, "lib") for prefix in (*prefixes, sys.prefix) if prefix)
    third = any(
        any(folder.glob(f"{under}libfastdds.so*"))
        for folder in libraries
        for under in ("", "*-gnu/")
    )
    environ[PROFILE_VARIABLES[0 if third else 1]] = str(profile)


def keep_to_this_machine() -> None:
    """For this process and its children. Humble has a switch of its own."""
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"


def free_shared_memory() -> None:
    """Delete the segments of killed processes. Fast DDS's own tool spares those still in use."""
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    if tool := shutil.which("fastdds", path=path):
        command = ["sh", tool, "shm", "clean"]
        env = os.environ | {"PATH": path}
        subprocess.run(command, env=env, capture_output=True, start_new_session=True, check=False)
