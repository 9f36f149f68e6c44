"""One moment's planning problem in numbers: the choices, their costs and worth, and the demands."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

DEMANDS = ("error", "memory", "latency", "age", "rate", "compute")
"""In the order in which they are given up."""

MAX_SHARE = 0.95
"""Of the machine, for perception, whatever has been given up."""
_TRICKLE_HZ = 0.001


class Option(NamedTuple):
    """Indices into the detector sizes, the costly specialists' periods, the depths and the caps."""

    size: int
    costly: int
    depth: int
    cap: int


@dataclass(frozen=True, eq=False)
class Situation:
    """The first camera is the front one. A demand that is not made is infinite."""

    weights: Floats
    frame_rates_hz: Floats
    min_rates_hz: Floats
    max_ages_s: Floats

    look_s: Floats
    """Sizes x periods."""
    answer_s: Floats
    """Depths x caps: the 95th percentile, queueing included, with perception idle."""
    errors: Floats
    """Sizes x depths: the share of wrong answers, from facts that are new."""
    memory_mb: Floats
    """By size."""
    unread: Floats
    """By period: the share of questions that are about text which was not read."""
    unwritten: Floats
    """By cap: the share of the replies' words that is cut off."""
    drift_per_s: float

    budget_s: float
    max_error: float
    max_memory_mb: float
    compute_share: float
    least_latency: bool = False
    """The objective. Otherwise it is the least loss: error, plus what is unread and unwritten."""
    waived: frozenset[str] = frozenset()

    def limit(self, demand: str) -> float:
        if demand == "compute":
            return MAX_SHARE if demand in self.waived else self.compute_share
        stated = {"latency": self.budget_s, "error": self.max_error, "memory": self.max_memory_mb}
        return np.inf if demand in self.waived else stated[demand]

    def floors_hz(self, demand: str) -> Floats:
        """The least rates that `age` or `rate` asks for, as sizes x periods x cameras.

        The front camera's are never waived, and never more than the machine can give.
        """
        look_s = self.look_s[..., None]
        # Facts age through the wait for the next look, that look, and another camera's before it.
        for_age = 1 / np.maximum(self.max_ages_s - 2 * look_s, 1e-9)
        floors = for_age if demand == "age" else self.min_rates_hz + 0 * look_s
        floors = np.minimum(floors, self.frame_rates_hz)
        floors[..., 0] = np.minimum(floors[..., 0], 0.9 * MAX_SHARE / self.look_s)
        if demand in self.waived:
            floors[..., 1:] = 0
        return np.maximum(floors, np.minimum(_TRICKLE_HZ, self.frame_rates_hz))

    def least_rates_hz(self) -> Floats:
        return np.maximum(self.floors_hz("age"), self.floors_hz("rate"))

    def outcomes(self, rates_hz: Floats) -> Outcomes:
        """What each option gives at N sets of rates: sizes x periods x N x cameras."""
        share = (rates_hz.sum(-1) * self.look_s[..., None])[:, :, None, None]
        staleness = self.drift_per_s * (self.weights / (2 * rates_hz)).sum(-1)
        error = self.errors[:, None, :, None, None] + staleness[:, :, None, None]
        latency_s = self.answer_s[..., None] / np.maximum(1 - share, 1e-9)
        loss = error + self.unread[:, None, None, None] + self.unwritten[:, None]
        slack = 1 + 1e-6
        fits = (share <= self.limit("compute") * slack) & (error <= self.limit("error") * slack)
        fits = fits & (self.memory_mb <= self.limit("memory"))[:, None, None, None, None]
        fits = fits & (latency_s <= self.limit("latency") * slack)
        per_loss, per_second = self.prices
        cost = per_loss * loss + per_second * latency_s
        return Outcomes(*np.broadcast_arrays(share, error, latency_s, cost, fits))

    @property
    def prices(self) -> tuple[float, float]:
        """Of loss and of latency in the objective. The lesser only breaks ties."""
        return (1e-4, 1.0) if self.least_latency else (1.0, 1e-4)


class Outcomes(NamedTuple):
    """Each is sizes x periods x depths x caps x N."""

    share: Floats
    error: Floats
    latency_s: Floats
    cost: Floats
    fits: NDArray[np.bool_]

    @property
    def objective(self) -> Floats:
        """The cost, or infinity where a demand is not met."""
        return np.where(self.fits, self.cost, np.inf)
