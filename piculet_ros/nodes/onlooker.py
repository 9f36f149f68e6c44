"""Watch a running graph: whether its models are ready, and the frames that it examines."""

from __future__ import annotations

from math import inf

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from piculet_msgs import msg
from piculet_ros.errors import PiculetError
from piculet_ros.nodes.client import Client
from piculet_ros.nodes.frames import FrameFetcher
from piculet_ros.nodes.messages import read_facts
from piculet_ros.scene.facts import Look, SceneFacts
from piculet_ros.scene.view import View


class Onlooker:
    def __init__(self, client: Client) -> None:
        self._client, node = client, client.node
        self._newest: SceneFacts | None = None
        self._examined: SceneFacts | None = None
        self._reports: dict[str, DiagnosticStatus] = {}
        self._frames = FrameFetcher(node, client.wait)
        node.create_subscription(msg.SceneFacts, "facts", self._on_facts, 100)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def wait_for_models(self) -> list[str]:
        """What each node has loaded, once all have."""
        namespace = self._client.node.get_namespace().rstrip("/")
        names = [f"{namespace}/{node}: models" for node in ("perception", "reasoner")]

        def loaded(name: str) -> bool:
            return name in self._reports and self._reports[name].level == DiagnosticStatus.OK

        self._client.wait(lambda: all(map(loaded, names)), inf)
        return [self._reports[name].message for name in names]

    def next_view(self, timeout_s: float) -> View:
        """The next frame that is examined, with its pixels."""
        self._examined = None
        self._client.wait(lambda: self._examined, timeout_s)
        if (facts := self._examined) is None:
            why = f"the picture is {self._newest.health.value}" if self._newest else "none came"
            raise PiculetError(f"no frame was examined in {timeout_s:g} s: {why}")
        rgb = self._frames.fetch(facts, peek=True)
        return View(facts, lambda: rgb)

    def _on_facts(self, message: msg.SceneFacts) -> None:
        self._newest = read_facts(message)
        if self._newest.look is Look.EXAMINED:
            self._examined = self._newest

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        self._reports |= {status.name: status for status in report.status}
