"""Solve the relaxed problem, round it, and solve again for the rates. Give way where it must."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from piculet_ros.budget.problem import Problem
from piculet_ros.budget.situation import DEMANDS, Floats, Option, Situation
from piculet_ros.errors import ModelError

_STEPS = np.linspace(0, 1, 256)[:, None]


@dataclass(frozen=True)
class Choice:
    situation: Situation
    """With the demands that had to be waived."""
    option: Option
    rates_hz: Floats
    share: float
    error: float
    latency_s: float
    objective: float
    multipliers: dict[str, float]
    conflicts: tuple[str, ...]


class Planner:
    def __init__(self) -> None:
        self._problem = lru_cache(8)(Problem)

    def choose(self, now: Situation, held: Option | None = None, margin: float = 0.0) -> Choice:
        """The `held` option stays while it is feasible, unless another is better by `margin`."""
        now, objectives, conflicts = _made_feasible(now)
        problem = self._problem(len(now.weights), *now.look_s.shape, *now.answer_s.shape)
        relaxed = problem.solve(now)
        objectives = np.minimum(objectives, _best(now, relaxed.rates_hz.clip(1e-6)))
        option = Option(*map(int, np.unravel_index(objectives.argmin(), objectives.shape)))
        if held and objectives[held] < objectives[option] * (1 + margin):
            option = held
        least_hz = now.least_rates_hz()
        fixed = problem.solve(now, option)
        # These two can rule out an option while they leave the rates free.
        multipliers = fixed.multipliers | {
            demand: max(fixed.multipliers[demand], relaxed.multipliers[demand])
            for demand in ("latency", "memory")
        }
        rates_hz = np.clip(fixed.rates_hz, least_hz[option[:2]], now.frame_rates_hz)
        outcomes = now.outcomes(np.broadcast_to(rates_hz, least_hz.shape)[:, :, None])
        # Its cost, fit or not: the solver may overstep a demand by its tolerance.
        share, error, latency_s, cost, _ = (each[option].item() for each in outcomes)
        return Choice(now, option, rates_hz, share, error, latency_s, cost, multipliers, conflicts)


def _best(now: Situation, shape: Floats) -> Floats:
    """Each option's best objective, with the cameras' rates in these proportions."""
    least_hz = now.least_rates_hz()[:, :, None]
    most_hz = np.minimum(now.limit("compute") / now.look_s[:, :, None, None], now.frame_rates_hz)
    low = (least_hz / shape).min(-1, keepdims=True)
    high = np.maximum((most_hz / shape).max(-1, keepdims=True), low)
    ladder = np.clip(low * (high / low) ** _STEPS * shape, least_hz, now.frame_rates_hz)
    return now.outcomes(ladder).objective.min(-1)


def _made_feasible(now: Situation) -> tuple[Situation, Floats, tuple[str, ...]]:
    """The situation less the demands that must go, its options' objectives, and the conflicts."""
    conflicts: set[str] = set()
    while not np.isfinite(objectives := _best(now, np.sqrt(now.weights))).any():
        # Waive all that can be waived without ending the conflict. The rest is its cause.
        eased = now
        for demand in DEMANDS[::-1]:
            trial = replace(eased, waived=eased.waived | {demand})
            eased = eased if _is_feasible(trial) else trial
        if not (cause := [demand for demand in DEMANDS if demand not in eased.waived]):
            raise ModelError("no plan can be made: a look takes too long")
        conflicts.update(cause)
        # Past the budget, answers come as soon as they can. Past the ceiling, as right.
        least_latency = {"latency": True, "error": False}.get(cause[0], now.least_latency)
        now = replace(now, waived=now.waived | {cause[0]}, least_latency=least_latency)
    return now, objectives, tuple(demand for demand in DEMANDS if demand in conflicts)


def _is_feasible(now: Situation) -> bool:
    if np.isfinite(now.limit("error")):
        return bool(np.isfinite(_best(now, np.sqrt(now.weights))).any())
    return bool(now.outcomes(now.least_rates_hz()[:, :, None]).fits.any())
