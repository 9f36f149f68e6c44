import tracemalloc
from pathlib import Path

import pytest

from piculet_ros.evaluation.cases import Case, Reply, Row, Shot
from piculet_ros.evaluation.metrics.sheet import Bootstrap, Estimate, Sheet


def test_many_pictures_get_the_binomial_interval_in_little_memory():
    cases = [Case(str(n), (Shot(Path(f"{n // 2}.jpg")),), "") for n in range(5000)]
    tracemalloc.start()
    sheet = Sheet([Row(case, Reply("")) for case in cases], Bootstrap(cases))
    half = Estimate.of(sheet.mean(lambda row: int(row.case.id) < 2500))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    margin = 1.96 * 0.5 / 2500**0.5  # Of 2,500 pictures, not of 5,000 questions.
    expected = pytest.approx((0.5, 0.5 - margin, 0.5 + margin), abs=0.002)
    assert (half.value, half.low, half.high) == expected and peak < 20_000_000
