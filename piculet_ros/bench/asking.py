"""Ask a running graph: steadily for a long time, and once through each interface."""

from __future__ import annotations

import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from statistics import median, quantiles
from threading import Thread
from time import monotonic
from typing import Any

import httpx

from piculet_ros.bench.frames import QUESTIONS
from piculet_ros.bench.policies import PAUSE_S
from piculet_ros.bench.timing import timed
from piculet_ros.budget.memory import memory_mb
from piculet_ros.nodes.client import AskError, Client
from piculet_ros.nodes.live import Live
from piculet_ros.nodes.supervisor import Supervisor
from piculet_ros.view.server import HOST, open_server

SETTLED = "Is there a car?"
_REPEATS = 9


def soak(client: Client, nodes: Supervisor, seconds: float) -> dict[str, Any]:
    questions, start_s = cycle(QUESTIONS), monotonic()
    latencies_s: list[list[float]] = [[], [], [], []]
    memories_mb: list[list[float]] = [[], [], [], []]
    ends, first = Counter(answered=0, abstained=0, refused=0), set(nodes.processes())
    while (quarter := int(4 * (monotonic() - start_s) / seconds)) < 4:
        client.wait(lambda: False, PAUSE_S)
        asked_s = monotonic()
        ends[_end(client, next(questions))] += 1
        latencies_s[quarter].append(monotonic() - asked_s)
        memories_mb[quarter].append(sum(map(memory_mb, nodes.processes())))
    row: dict[str, Any] = {**ends, "nodes_restarted": len(first - set(nodes.processes()))}
    for name, quarter in (("early", 1), ("late", 3)):
        if len(latencies_s[quarter]) > 1:
            row[f"{name}_median_s"] = median(latencies_s[quarter])
            row[f"{name}_p95_s"] = quantiles(latencies_s[quarter], n=20, method="inclusive")[-1]
            row[f"{name}_memory_mb"] = max(memories_mb[quarter])
    return row


def time_interfaces(client: Client) -> dict[str, float]:
    """A question that the facts mostly settle, so that what is timed is the interface."""
    namespace = client.node.get_namespace()
    command = [sys.executable, "-m", "piculet_ros", "ask", "--live", f"--namespace={namespace}"]

    def at_once(count: int) -> None:
        with ThreadPoolExecutor(count) as askers:
            list(askers.map(partial(_end, client), [SETTLED] * count))

    def typical_s(work: Callable[[], object]) -> float:
        return median(client.wait(lambda: False, PAUSE_S) or timed(work) for _ in range(_REPEATS))

    row = {
        "action_s": typical_s(lambda: client.ask(SETTLED)),
        "action_10_at_once_s": typical_s(lambda: at_once(10)),
        "command_s": typical_s(
            lambda: subprocess.run([*command, SETTLED], check=True, capture_output=True)
        ),
    }
    with Live(namespace) as live:
        server = open_server(live, 0)
        Thread(target=server.serve_forever, daemon=True).start()
        with httpx.Client(base_url=f"http://{HOST}:{server.port}", trust_env=False) as page:
            asked = {"question": SETTLED}
            row["page_ask_s"] = typical_s(lambda: page.post("/ask", json=asked).raise_for_status())
            row["page_refresh_s"] = typical_s(lambda: page.get("/state").raise_for_status())
        server.shutdown()
    return row


def _end(client: Client, question: str) -> str:
    try:
        return "abstained" if client.ask(question).abstained else "answered"
    except AskError:
        return "refused"
