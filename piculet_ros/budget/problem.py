"""The convex problem. It is compiled once for each shape, and solved again with new parameters.

Each discrete choice is relaxed to a mixture of its values. Allowing only one value fixes it.
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import cvxpy as cp
import numpy as np

from piculet_ros.budget.situation import Floats, Option, Situation
from piculet_ros.errors import ModelError

_NO_LIMIT = 1e3
"""Stands for an infinite limit, which a solver cannot take: in seconds, shares or gigabytes."""


@dataclass(frozen=True)
class Solution:
    rates_hz: Floats
    multipliers: dict[str, float]
    """The objective's fall for each unit by which a demand is eased."""


class Problem:
    def __init__(self, cameras: int, sizes: int, periods: int, depths: int, caps: int) -> None:
        self._parameters: dict[str, cp.Parameter] = {}

        def given(name: str, *shape: int) -> cp.Parameter:
            return self._parameters.setdefault(name, cp.Parameter(shape, nonneg=True))

        def mean(name: str, mixture: cp.Variable) -> cp.Expression:
            return cp.sum(cp.multiply(given(name, *mixture.shape), mixture))

        self._rates = rates = cp.Variable(cameras)
        looking = cp.Variable((sizes, periods), nonneg=True)
        answering = cp.Variable((depths, caps), nonneg=True)
        pairing = cp.Variable((sizes, depths), nonneg=True)
        looks_hz = cp.Variable((sizes, periods), nonneg=True)
        share, latency_s, error, loss = (cp.Variable() for _ in range(4))

        def floor(name: str) -> cp.Expression:
            return given(name, cameras, sizes * periods) @ cp.vec(looking, order="C")

        staleness = given("staleness", cameras) @ cp.inv_pos(rates)
        physics = [
            cp.sum(looking) == 1,
            cp.sum(pairing, axis=1) == cp.sum(looking, axis=1),
            cp.sum(pairing, axis=0) == cp.sum(answering, axis=1),
            looking <= given("may_look", sizes, periods),
            answering <= given("may_answer", depths, caps),
            rates <= given("frame_rates_hz", cameras),
            cp.sum(rates) == cp.sum(looks_hz),
            looks_hz <= cp.multiply(given("most_hz", sizes, periods), looking),
            share == mean("look_s", looks_hz),
            # An answer gets what perception leaves of the machine.
            latency_s >= cp.quad_over_lin(mean("root_answer_s", answering), 1 - share),
            error >= mean("errors", pairing) + staleness,
            loss == error + mean("unread", looking) + mean("unwritten", answering),
        ]
        self._demands = {
            "error": error <= given("error"),
            "memory": mean("memory_gb", looking) <= given("memory"),
            "latency": latency_s <= given("latency"),
            "age": rates >= floor("age"),
            "rate": rates >= floor("rate"),
            "compute": share <= given("compute"),
        }
        objective = cp.Minimize(given("per_loss") * loss + given("per_second") * latency_s)
        self._problem = cp.Problem(objective, [*physics, *self._demands.values()])

    def solve(self, now: Situation, option: Option | None = None) -> Solution:
        for name, value in _values(now, option).items():
            parameter = self._parameters[name]
            # The setter's check of sign and shape takes longer than the solver does.
            parameter.save_value(np.broadcast_to(value, parameter.shape).astype(float))
        try:
            with warnings.catch_warnings():  # Even its looser tolerance is ample for a rate.
                warnings.filterwarnings("ignore", "Solution may be inaccurate")
                self._problem.solve(cp.CLARABEL, enforce_dpp=True, warm_start=False)
        except cp.SolverError as error:
            raise ModelError(f"the solver failed: {error}") from error
        if self._rates.value is None:
            raise ModelError(f"the solver found the problem {self._problem.status}")
        multipliers = {name: float(np.sum(c.dual_value)) for name, c in self._demands.items()}
        return Solution(np.array(self._rates.value, float), multipliers)


def _values(now: Situation, option: Option | None) -> dict[str, Floats | float]:
    may_look, may_answer = (np.full(a.shape, option is None) for a in (now.look_s, now.answer_s))
    if option:
        may_look[option.size, option.costly] = may_answer[option.depth, option.cap] = True
    cameras = len(now.weights)
    return {
        "may_look": may_look * 2.0,  # Twice what it can be, so that it takes no multiplier.
        "may_answer": may_answer * 2.0,
        "frame_rates_hz": now.frame_rates_hz,
        "most_hz": np.minimum(
            1.01 * now.limit("compute") / now.look_s, 2 * now.frame_rates_hz.sum()
        ),
        "look_s": now.look_s,
        "root_answer_s": np.sqrt(now.answer_s),
        "staleness": now.drift_per_s * now.weights / 2,
        "errors": now.errors,
        "unread": now.unread,
        "unwritten": now.unwritten,
        "memory_gb": now.memory_mb[:, None] / 1024,
        "memory": min(now.limit("memory") / 1024, _NO_LIMIT),
        "latency": min(now.limit("latency"), _NO_LIMIT * (1 + now.answer_s.max())),
        "error": min(now.limit("error"), _NO_LIMIT),
        "compute": now.limit("compute"),
        "age": now.floors_hz("age").reshape(-1, cameras).T,
        "rate": now.floors_hz("rate").reshape(-1, cameras).T,
        **dict(zip(("per_loss", "per_second"), now.prices, strict=True)),
    }
