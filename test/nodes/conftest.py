"""Graphs as users start them: `piculet up`, real models, separate processes, real DDS."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
from collections import deque
from contextlib import contextmanager
from importlib import import_module
from itertools import count
from pathlib import Path
from subprocess import PIPE
from threading import Event, Thread

import psutil
import pytest

from piculet_ros.scene.frame import Frame
from piculet_ros.sources.images import read_image

if not os.environ.get("CI"):
    pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

from piculet_msgs import msg
from piculet_ros.nodes.client import AskError, Client
from piculet_ros.nodes.frames import write_image

NUMBERS = count()


def segments(process):
    """The shared memory that Fast DDS has made for a process, known by the locks that it holds."""
    locks = (re.fullmatch(r"(/dev/shm/.+_\w{16})_el", each.path) for each in process.open_files())
    return [Path(lock[1]) for lock in locks if lock]


class Graph:
    def __init__(self, folder, flags, prefix=()):
        self.namespace = f"/test_{os.getpid()}_{next(NUMBERS)}"
        self.topic, self.log = f"{self.namespace}/front/image_raw", folder / "log"
        self.store = folder / "feedback.db"
        command = [
            *prefix,
            sys.executable,
            "-m",
            "piculet_ros",
            "up",
            "--namespace",
            self.namespace,
        ]
        command += ["--feedback-store", self.store, "--detector-size=800", "--frozen-after-s=0"]
        self.process = subprocess.Popen([*command, *flags], stderr=self.log.open("w"))
        self.client = Client(self.namespace)
        self.node, self.statuses, self._feeds = self.client.node, {}, []
        self._segments = []
        self.facts, self.answers = (
            self.listen(msg.SceneFacts, "facts"),
            self.listen(msg.Answer, "answers"),
        )
        self.plans = self.listen(msg.Plan, "plan")
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def _on_diagnostics(self, report):
        self.statuses |= {
            each.name.removeprefix(f"{self.namespace}/"): each for each in report.status
        }

    def listen(self, kind, topic):
        heard = deque(maxlen=500)
        self.node.create_subscription(kind, topic, lambda message: heard.append(message), 50)
        return heard

    def until(self, condition, timeout_s=90):
        assert self.client.wait(condition, timeout_s), self.log.read_text()

    def says(self, part, words):
        self.until(lambda: part in self.statuses and words in self.statuses[part].message)
        return {each.key: each.value for each in self.statuses[part].values}

    def next_facts(self, fits=lambda facts: True):
        """The next examined facts that fit."""
        self.facts.clear()
        found = lambda: [f for f in self.facts if f.look == f.LOOK_EXAMINED and fits(f)]  # noqa: E731
        self.until(found)
        return found()[-1]

    def feed(self, publish, period_s=0.2):
        """Call `publish` over and over. Returns the way to stop that."""
        stopped = Event()

        def run():
            while not stopped.wait(period_s):
                publish()

        (thread := Thread(target=run)).start()
        self._feeds.append(stop := lambda: (stopped.set(), thread.join()))
        return stop

    def show(self, rgb, behind_s=0):
        """A best-effort camera, as most drivers are."""
        camera = self.node.create_publisher(Image, self.topic, qos_profile_sensor_data)
        image = write_image(Frame(rgb, frame_id="front_optical"))

        def publish():
            image.header.stamp = self.node.get_clock().now().to_msg()
            image.header.stamp.sec -= behind_s
            camera.publish(image)

        return self.feed(publish)

    def call(self, service, name, **request):
        package, kind = service.split("/")
        kind = getattr(import_module(f"{package}.srv"), kind)
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        reply = client.call_async(kind.Request(**request))
        self.until(reply.done)
        self.node.destroy_client(client)
        return reply.result()

    def child(self, node):
        children = psutil.Process(self.process.pid).children()
        return next(each for each in children if each.cmdline()[2:4] == ["piculet_ros.nodes", node])

    def kill(self, node):
        self._segments += segments(process := self.child(node))
        process.kill()

    def recover(self):
        """Wait until questions are answered again."""
        self.statuses.clear()
        self.says("reasoner: models", " on ")
        self.next_facts()
        self.until(lambda: self.client.ask("Is there a car?").short == "yes")

    @contextmanager
    def page(self):
        """The address of `piculet view`."""
        command = [sys.executable, "-m", "piculet_ros", "view", "--port=0"]
        command += ["--namespace", self.namespace]
        with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True) as server:
            try:
                yield server.stdout.readline().strip()
            finally:
                server.terminate()
            assert (server.communicate()[1], server.returncode) == ("", 0)

    def close(self):
        """Ctrl-C must end every process, quietly."""
        for stop in self._feeds:
            stop()
        self.client.__exit__()
        children = psutil.Process(self.process.pid).children(recursive=True)
        self._segments += [each for child in children for each in segments(child)]
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait(15) == 0
        assert not any(child.is_running() for child in children)
        assert not any(each.exists() for each in self._segments)
        assert "Traceback" not in self.log.read_text(), self.log.read_text()


@pytest.fixture(scope="module")
def graph(tmp_path_factory, small_mllm, highway):
    """The whole graph, watching a highway. `graph.unfed` is what it said before any frame came."""
    folder = tmp_path_factory.mktemp("graph")
    cameras = {"front": {"topic": "front/image_raw", "fov_deg": 60, "height_m": 1.3}}
    rig = {"perception": {"ros__parameters": {"cameras": cameras}}}
    (folder / "rig.yaml").write_text(json.dumps(rig))
    graph = Graph(folder, ["--params-file", folder / "rig.yaml", "--mllm", small_mllm])
    try:
        graph.says("perception: camera front", "has no publisher")
        with pytest.raises(AskError) as refusal:
            graph.client.ask("Is there a car?")
        graph.unfed = refusal.value
        graph.stop_camera = graph.show(read_image(highway))
        graph.says("reasoner: models", "on openvino")
        graph.next_facts()
        yield graph
    finally:
        graph.close()


def _starter(tmp_path_factory):
    graphs = []

    def start(*flags, **options):
        graphs.append(Graph(tmp_path_factory.mktemp("graph"), flags, **options))
        return graphs[-1]

    yield start
    for graph in graphs:
        graph.close()


up = pytest.fixture(_starter, name="up")
up_for_module = pytest.fixture(_starter, name="up_for_module", scope="module")


@pytest.fixture(scope="session")
def mounted():
    """The prefix of a command that alone sees a mount: `mounted("--bind", source, target)`."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("this user may make no mount namespace")
    return lambda *words: [
        *unshare,
        *("sh", "-c", f'mount {shlex.join(map(str, words))} && exec "$@"', "sh"),
    ]
