"""Run the real graph through changes of load, under the governor and under its rivals.

The phases are quiet, one busy process, bursts of three questions, six cameras, and quiet again.
The budget is 1.5 times the median answer without load. The short cut past the MLLM is off.
"""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from statistics import fmean, median
from time import monotonic
from typing import TYPE_CHECKING, Any

from piculet_ros.cli.options import add_json, add_settings, comma_list, given_settings, positive
from piculet_ros.cli.output import print_json
from piculet_ros.errors import InputError
from piculet_ros.reasoning.settings import ReasonerSettings

if TYPE_CHECKING:
    from piculet_ros.budget.curve import Curve
    from piculet_ros.nodes.trial import Outcome

POLICIES = ("governed", "back-off", "fixed")
BUDGET_FACTOR = 1.5
SWEPT_RATES_HZ = (0.3, 1.0)
"""The first is about the least that keeps facts within the default age limit."""
_CLIP_FRAMES = 60
_SETTLE_S = 6.0
"""For the last policy's plan to run out, or the governor's first to come."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", nargs="?", type=Path, metavar="INPUT", help="a clip (default: the demo's)")
    add("--policies", type=comma_list, default=POLICIES, help=f"(default: {','.join(POLICIES)})")
    add("--questions", type=positive, default=12, help="in each of five phases (default: 12)")
    add("--plot", type=Path, default=Path("out/budget.png"), help="(default: %(default)s)")
    add_json(parser)
    add_settings(parser, ReasonerSettings)


def run(args: argparse.Namespace) -> None:
    from piculet_ros.bench.budget_plot import plot
    from piculet_ros.nodes.supervisor import require_ros

    if unknown := set(args.policies) - set(POLICIES):
        raise InputError(f"there is no policy {min(unknown)!r}; choose from {', '.join(POLICIES)}")
    require_ros()
    rows = []
    for row in _rows(args):
        rows.append(row)
        print_json(row) if args.json else print(_LINE.format(**row), flush=True)
        plot(rows, args.plot)


_LINE = (
    "{policy:<30} {in_budget:4.0%} within {budget_s:.2f} s; expected error {expected_error:.1%}; "
    "{with_mllm:4.0%} with the MLLM; {cpu_s:.0f} s of CPU in {wall_s:.0f} s"
)


def _rows(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    from piculet_ros.bench import frames, policies
    from piculet_ros.budget.curve import SHIPPED, Curve
    from piculet_ros.nodes import dds
    from piculet_ros.nodes.client import Client
    from piculet_ros.nodes.graph import plan
    from piculet_ros.nodes.onlooker import Onlooker
    from piculet_ros.nodes.supervisor import Supervisor
    from piculet_ros.nodes.trial import CAMERAS, Trial, topic

    clip, curve = frames.read(args.input, _CLIP_FRAMES), Curve.read(SHIPPED)
    namespace, quiet = f"/bench_{os.getpid()}", ("--log-level", "error")
    given: dict[str, Any] = given_settings(args, ReasonerSettings) | {"shortcut": False}
    depth, tokens = (getattr(ReasonerSettings(**given), name) for name in ("depth", "max_tokens"))
    given |= {f"cameras.{name}.topic": topic(namespace, name) for name in CAMERAS}
    given |= {"frozen_after_s": 0}  # INPUT may be one picture.
    small, large = min(curve.errors), max(curve.errors)
    swept = [(small, SWEPT_RATES_HZ[0]), *((large, rate_hz) for rate_hz in SWEPT_RATES_HZ)]
    rivals = {"back-off": policies.fixed(large, SWEPT_RATES_HZ[-1], depth, tokens)} | {
        f"fixed: {size} px, {hz} Hz, depth {d}": policies.fixed(size, hz, d, tokens)
        for (size, hz), d in product(swept, {0, depth})
    }
    dds.keep_to_this_machine()
    with (
        Supervisor() as nodes,
        Client(namespace, nodes.check) as client,
        Trial(client, clip) as trial,
    ):
        nodes.start_graph(plan(settings=given, nodes=("perception", "reasoner")), namespace, *quiet)
        Onlooker(client).wait_for_models()
        trial.ask(frames.QUESTIONS)
        unloaded, _ = policies.run_phases(trial, policies.PHASES[:1], 2 * args.questions)
        unloaded_s = median(each.latency_s for each in unloaded)
        budget_s, drift_per_s = BUDGET_FACTOR * unloaded_s, trial.drift_per_s

        for name in (name for name in ("governed", *rivals) if name.split(":")[0] in args.policies):
            with Supervisor() as governor:
                trial.imposed = rivals.get(name)
                if not trial.imposed:
                    graph = plan(settings={"budget_s": budget_s}, nodes=("governor",))
                    governor.start_graph(graph, namespace, *quiet)
                    trial.plans.clear()
                    client.wait(lambda: trial.plans, 60)
                trial.rest(_SETTLE_S)
                rule = policies.BackOff(rivals[name], budget_s) if name == "back-off" else None
                start_s, cpu_s = monotonic(), nodes.cpu_s() + governor.cpu_s()
                outcomes, phases_s = policies.run_phases(
                    trial, policies.PHASES, args.questions, rule
                )
                cpu_s = nodes.cpu_s() + governor.cpu_s() - cpu_s
            plans = [each for each in trial.plans if each[0] >= start_s]
            latencies_s = [_latency_s(each) for each in outcomes]
            yield {
                "policy": name,
                "unloaded_s": unloaded_s,
                "budget_s": budget_s,
                "in_budget": fmean(s is not None and s <= budget_s for s in latencies_s),
                "expected_error": _expected_error(outcomes, curve, depth, drift_per_s),
                "with_mllm": fmean(bool(x.answer and x.answer.used_mllm) for x in outcomes),
                "cpu_s": cpu_s,
                "wall_s": monotonic() - start_s,
                "solve_s": median([solve_s for *_, solve_s in plans] or [0]),
                "latencies_s": latencies_s,
                "asked_s": [each.asked_s - start_s for each in outcomes],
                "phases_s": {phase: at_s - start_s for phase, at_s in phases_s.items()},
                "plans": [
                    (at_s - start_s, p.detection_rate_hz.get(CAMERAS[0]), p.depth, p.detector_size)
                    for at_s, p, _ in plans
                ],
            }


def _latency_s(outcome: Outcome) -> float | None:
    """None for a refusal, and for an abstention for lack of time or of fresh facts."""
    answer = outcome.answer
    late = answer and answer.abstained and (answer.out_of_time or "too old" in answer.reason)
    return outcome.latency_s if answer and not late else None


def _expected_error(
    outcomes: Sequence[Outcome], curve: Curve, depth: int, drift_per_s: float
) -> float:
    """A clip has no labels, so this is the model's, at each answer's size, depth and age."""

    def error(outcome: Outcome) -> float:
        answer, plan = outcome.answer, outcome.plan
        if not answer or answer.abstained:
            return 1.0
        allowed = depth if plan.depth is None else plan.depth
        size = plan.detector_size or max(curve.errors)
        wrong = curve.error(size, answer.rounds if answer.out_of_time else allowed)
        return min(wrong + drift_per_s * outcome.age_s, 1.0)

    return fmean(map(error, outcomes))
