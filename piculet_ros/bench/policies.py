"""Ways of spending the machine, each put through the same changes of load."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import cycle, islice
from time import monotonic

from piculet_ros.bench.frames import QUESTIONS
from piculet_ros.nodes.supervisor import Supervisor
from piculet_ros.nodes.trial import CAMERAS, Outcome, Trial
from piculet_ros.scene.plan import Plan

PAUSE_S = 0.4
"""From one answer to the next question."""


@dataclass(frozen=True)
class Phase:
    name: str
    cameras: int = 1
    at_once: int = 1
    loaded: bool = False


PHASES = (
    Phase("quiet"),
    Phase("CPU load", loaded=True),
    Phase("bursts", at_once=3),
    Phase("six cameras", cameras=len(CAMERAS)),
    Phase("quiet again"),
)


def fixed(size: int, rate_hz: float, depth: int, max_tokens: int) -> Plan:
    return Plan(dict.fromkeys(CAMERAS, rate_hz), 1, size, depth, max_tokens)


class BackOff:
    """After a miss, half the rate and a round less. After three in budget, one step back."""

    def __init__(self, most: Plan, budget_s: float) -> None:
        self._most, self._budget_s, self._steps, self._streak = most, budget_s, 0, 0

    def after(self, outcomes: Sequence[Outcome]) -> Plan:
        depth = self._most.depth or 0
        missed = any(each.latency_s > self._budget_s for each in outcomes)
        self._streak = 0 if missed else self._streak + 1
        if missed or self._streak == 3:
            self._steps, self._streak = min(max(self._steps + (1 if missed else -1), 0), depth), 0
        rates_hz = {name: hz / 2**self._steps for name, hz in self._most.detection_rate_hz.items()}
        return replace(self._most, detection_rate_hz=rates_hz, depth=depth - self._steps)


def run_phases(
    trial: Trial, phases: Sequence[Phase], each: int, rule: BackOff | None = None
) -> tuple[list[Outcome], dict[str, float]]:
    """The outcomes of `each` questions in every phase, and when the phases began."""
    questions, outcomes, starts_s = cycle(QUESTIONS), list[Outcome](), {}
    for phase in phases:
        starts_s[phase.name], trial.cameras = monotonic(), phase.cameras
        with _competing(phase.loaded):
            for _ in range(0, each, phase.at_once):
                trial.rest(PAUSE_S)
                outcomes += (latest := trial.ask(list(islice(questions, phase.at_once))))
                if rule:
                    trial.imposed = rule.after(latest)
    return outcomes, starts_s


@contextmanager
def _competing(loaded: bool) -> Iterator[None]:
    with Supervisor() as supervisor:
        if loaded:
            supervisor.start("load", [sys.executable, "-c", "while True: pass"])
        yield
