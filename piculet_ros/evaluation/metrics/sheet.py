"""One variant's rows, summed over the real pictures and over bootstrap samples of them.

Questions about one picture succeed or fail together, so whole pictures are resampled. Every
variant gets the same samples, which makes the difference of two figures a paired comparison.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from piculet_ros.evaluation.cases import Case, Row

RESAMPLES = 2000
_BLOCK = 64
"""How many pictures' counts are widened to floats at a time."""

Figure = NDArray[np.float64]
"""A score on the real data, then on each bootstrap sample. NaN is missing, and spreads."""

Measure = Callable[[Row], float | None]
"""What one row adds to a score; None if the score does not concern it."""


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% percentile interval. What could not be measured is None."""

    value: float | None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, figure: Figure) -> Estimate:
        if not np.isfinite(figure[0]):
            return cls(None)
        low, high = np.percentile(figure[np.isfinite(figure)], [2.5, 97.5])
        if np.isclose(low, high):
            # One picture, or no mistakes at all: a width of zero would claim certainty.
            return cls(float(figure[0]))
        return cls(float(figure[0]), float(low), float(high))


class Bootstrap:
    def __init__(self, cases: Sequence[Case]) -> None:
        scenes = {scene: n for n, scene in enumerate(dict.fromkeys(c.scene for c in cases))}
        self._scene_of = {case.id: scenes[case.scene] for case in cases}
        count = len(scenes)
        # One byte for each, since a whole data set has 200,000 pictures. None is drawn 256 times.
        self._times_drawn = np.ones((count, 1 + RESAMPLES), np.uint8)
        random, chances = np.random.default_rng(0), np.full(count, 1 / count)
        for sample in range(1, 1 + RESAMPLES):
            self._times_drawn[:, sample] = random.multinomial(count, chances)

    def total(self, values_by_id: dict[str, float]) -> Figure:
        by_scene = np.zeros(len(self._times_drawn))
        for case_id, value in values_by_id.items():
            by_scene[self._scene_of[case_id]] += value
        figure, scenes = np.zeros(1 + RESAMPLES), np.flatnonzero(by_scene)
        for block in np.split(scenes, range(_BLOCK, len(scenes), _BLOCK)):
            figure += by_scene[block] @ self._times_drawn[block].astype(float)
        return figure


@dataclass(frozen=True)
class Sheet:
    rows: Sequence[Row]
    bootstrap: Bootstrap

    def where(self, keep: Callable[[Row], object]) -> Sheet:
        return Sheet([row for row in self.rows if keep(row)], self.bootstrap)

    def by_kind(self) -> dict[str, Sheet]:
        kinds: dict[str, list[Row]] = {}
        for row in self.rows:
            kinds.setdefault(row.case.kind, []).append(row)
        return {kind: Sheet(rows, self.bootstrap) for kind, rows in kinds.items() if kind}

    def total(self, measure: Measure) -> Figure:
        return self.bootstrap.total({row.case.id: measure(row) or 0.0 for row in self.rows})

    def mean(self, measure: Measure) -> Figure:
        return ratio(self.total(measure), self.total(lambda row: measure(row) is not None))

    def mean_of(self, values: Sequence[float]) -> Figure:
        """The mean of one value for each row."""
        return ratio(self.total_of(values), self.total(lambda row: 1))

    def total_of(self, values: Sequence[float]) -> Figure:
        ids = (row.case.id for row in self.rows)
        return self.bootstrap.total(dict(zip(ids, values, strict=True)))


def ratio(top: Figure, bottom: Figure) -> Figure:
    return np.divide(top, bottom, out=missing(), where=bottom != 0)


def missing() -> Figure:
    return np.full(1 + RESAMPLES, np.nan)


def with_value(value: float, resampled: Figure) -> Figure:
    """A library's score, with an interval from counts: 2,000 calls to it would take minutes."""
    return np.concatenate([[value], resampled[1:]])
