"""Commands that are stopped at awkward moments say nothing, and leave nothing behind."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest

pytestmark = pytest.mark.ros

PICULET = [sys.executable, "-m", "piculet_ros"]
NUMPY, OPENCV, RCLPY, OPENVINO = "_multiarray_umath", "/cv2/", "_rclpy", "libopenvino"
SEGMENT, DETECTOR, MLLM = "/dev/shm/fast", "/facebook-detr", "embeddings.npy"


class Job:
    """A command in a process group of its own, as a terminal runs it, with its own /dev/shm."""

    def __init__(self, command, memory, log):
        self._memory, self._log = memory, log
        with log.open("w") as file:
            self.process = psutil.Popen(
                command,
                env=os.environ | {"TEST_JOB": str(memory)},
                stdout=subprocess.DEVNULL,
                stderr=file,
                start_new_session=True,
            )

    def run_until_mapped(self, name):
        """Until one of its processes has a library or other file of that name in memory."""
        while self.process.poll() is None:
            with suppress(OSError, psutil.Error):
                family = [self.process, *self.process.children()]
                if any(name in Path(f"/proc/{each.pid}/maps").read_text() for each in family):
                    return
            time.sleep(0.02)
        pytest.fail(f"it ended before it mapped {name}: {self._log.read_text()}")

    def press_ctrl_c_twice(self):
        for _ in range(2):
            os.killpg(self.process.pid, signal.SIGINT)
            time.sleep(0.05)

    def processes(self):
        everyone = psutil.process_iter(["environ"])
        return [p for p in everyone if str(self._memory) in (p.info["environ"] or {}).values()]

    def assert_nothing_is_left(self):
        assert not self.processes()
        assert not list(self._memory.glob("*fast*"))
        assert "Traceback" not in self._log.read_text(), self._log.read_text()


@pytest.fixture
def start(mounted, tmp_path):
    jobs = []
    with TemporaryDirectory(dir="/dev/shm") as memory:

        def start(*command):
            command = [*mounted("--bind", memory, "/dev/shm"), *map(str, command)]
            jobs.append(Job(command, Path(memory), tmp_path / "log"))
            return jobs[-1]

        yield start
        for job in jobs:
            for process in job.processes():
                process.kill()


@pytest.fixture
def commands(highway, small_mllm, tmp_path):
    return {
        "perceive": ["perceive", highway],
        "ask": ["ask", highway, "Describe the scene.", "--mllm", small_mllm],
        "live": ["ask", "--live", "Is there a car?", "--namespace=/nobody"],
        "play": ["play", highway, "--loop"],
        "view": ["view", "--port=0"],
        "up": ["up", "--mllm", small_mllm, f"--namespace=/test_{os.getpid()}"],
        "demo": ["demo", "--mllm", small_mllm, "--picture", tmp_path / "demo.jpg"],
    }


def moments(**names):
    return [(command, name) for command, each in names.items() for name in each]


@pytest.mark.parametrize(
    ("command", "moment"),
    [
        *moments(perceive=[NUMPY], live=[SEGMENT]),
        *(
            pytest.param(*each, marks=pytest.mark.slow)
            for each in moments(
                perceive=[OPENCV, OPENVINO, DETECTOR],
                ask=[NUMPY, OPENVINO, MLLM],
                play=[SEGMENT],
                view=[SEGMENT],
                up=[NUMPY, SEGMENT, DETECTOR, MLLM],
                demo=[RCLPY, SEGMENT, OPENVINO, MLLM],
            )
        ),
    ],
)
def test_ctrl_c(start, commands, command, moment):
    job = start(*PICULET, *commands[command])
    job.run_until_mapped(moment)
    job.press_ctrl_c_twice()
    assert job.process.wait(60) in (0, 130, -signal.SIGINT)
    job.assert_nothing_is_left()


@pytest.mark.parametrize("moment", [NUMPY, SEGMENT])
def test_ctrl_c_on_a_node_itself_as_under_ros2_launch(start, moment):
    job = start(sys.executable, "-c", "from piculet_ros.nodes.governor import main; main()")
    job.run_until_mapped(moment)
    job.press_ctrl_c_twice()
    assert job.process.wait(60) in (0, -signal.SIGINT)
    job.assert_nothing_is_left()


@pytest.mark.slow
@pytest.mark.parametrize("moment", [NUMPY, DETECTOR])
def test_the_nodes_end_when_up_is_killed(start, commands, moment):
    job = start(*PICULET, *commands["up"])
    job.run_until_mapped(moment)
    job.process.kill()
    job.process.wait()
    due_s = time.monotonic() + 60
    while job.processes() and time.monotonic() < due_s:
        time.sleep(0.2)
    job.assert_nothing_is_left()


def test_a_node_that_refuses_its_parameters_leaves_nothing(start):
    job = start(sys.executable, "-m", "piculet_ros.nodes", "governor", "--ros-args", "-p", "x:=1")
    assert job.process.wait(60) == 1
    job.assert_nothing_is_left()


def test_under_nohup_a_hang_up_does_not_stop_a_command(start, commands):
    job = start("nohup", *PICULET, *commands["live"])
    job.run_until_mapped(SEGMENT)
    job.process.send_signal(signal.SIGHUP)
    job.process.terminate()
    assert job.process.wait(60) == 128 + signal.SIGTERM
    job.assert_nothing_is_left()
