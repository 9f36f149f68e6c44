from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from piculet_ros.budget.explain import binding, explain
from piculet_ros.budget.planner import Planner
from piculet_ros.budget.situation import MAX_SHARE, Situation

PLANNER = Planner()


def situation(cameras=2, **changes):
    usual = Situation(
        weights=np.full(cameras, 1 / cameras),
        frame_rates_hz=np.full(cameras, 10.0),
        min_rates_hz=np.full(cameras, 0.1),
        max_ages_s=np.full(cameras, 5.0),
        look_s=np.array([[0.12, 0.1], [0.35, 0.3]]),
        answer_s=np.array([[0.5, 0.8], [1.0, 1.3], [2.0, 2.3]]),
        errors=np.array([[0.38, 0.31, 0.28], [0.28, 0.25, 0.22]]),
        memory_mb=np.array([1000.0, 2000.0]),
        unread=np.array([0, 0.03]),
        unwritten=np.array([0.05, 0]),
        drift_per_s=0.05,
        budget_s=10.0,
        max_error=np.inf,
        max_memory_mb=np.inf,
        compute_share=0.5,
    )
    return replace(usual, **changes)


def at_random(seed):
    draw, usual = np.random.default_rng(seed), situation()
    return situation(
        weights=draw.dirichlet([2, 2]),
        frame_rates_hz=draw.uniform(1, 15, 2),
        look_s=usual.look_s * draw.uniform(0.1, 1.5, (2, 1)),
        answer_s=usual.answer_s * draw.uniform(0.3, 2),
        errors=np.sort(draw.uniform(0.1, 0.4, (2, 3)))[:, ::-1],
        drift_per_s=10 ** draw.uniform(-2.5, -0.5),
        budget_s=draw.uniform(1.5, 5),
        max_error=draw.choice([np.inf, 0.35, 0.5]),
        compute_share=draw.uniform(0.3, 0.9),
        least_latency=seed % 3 == 0,
    )


def exhaustive(now):
    """Every option at every pair of rates on a fine grid, with the model written out afresh."""
    first, second = np.meshgrid(*(np.geomspace(0.1, most, 400) for most in now.frame_rates_hz))
    staleness = now.drift_per_s * (now.weights[0] / first + now.weights[1] / second) / 2
    best = np.inf
    for size, costly, depth, cap in product(range(2), range(2), range(3), range(2)):
        look_s = now.look_s[size, costly]
        share, error = (first + second) * look_s, now.errors[size, depth] + staleness
        latency_s = now.answer_s[depth, cap] / np.maximum(1 - share, 1e-9)
        fresh = 1 / np.minimum(first, second) + 2 * look_s <= 5
        fits = fresh & (share <= now.compute_share) & (latency_s <= now.budget_s)
        value = latency_s if now.least_latency else error + now.unread[costly] + now.unwritten[cap]
        best = min(best, value[fits & (error <= now.max_error)].min(initial=np.inf))
    return best


@pytest.mark.parametrize("seed", range(60))
def test_the_rounded_plan_is_within_two_percent_of_exhaustive_search(seed):
    now = at_random(seed)
    choice, best = PLANNER.choose(now), exhaustive(now)
    assert bool(choice.conflicts) == (best == np.inf)
    if not choice.conflicts:
        assert choice.objective == pytest.approx(best, rel=0.02)
        assert choice.latency_s <= now.budget_s * 1.001 and choice.error <= now.max_error * 1.001


def between(low, high):
    """Spread evenly over the orders of magnitude."""
    return st.floats(np.log(low), np.log(high)).map(np.exp)


@st.composite
def situations(draw):
    cameras, usual = draw(st.sampled_from([1, 2, 6, 60])), situation()
    each_camera = np.random.default_rng(draw(st.integers(0, 999)))
    weights = each_camera.uniform(0.01, 5, cameras)
    return situation(
        cameras,
        weights=weights / weights.sum(),
        frame_rates_hz=10 ** each_camera.uniform(-1, 2, cameras),
        min_rates_hz=np.full(cameras, draw(between(0.001, 100))),
        max_ages_s=np.full(cameras, draw(between(0.1, 60))),
        look_s=usual.look_s * draw(between(0.005, 20)),
        answer_s=usual.answer_s * draw(st.just(0) | between(0.01, 100)),
        drift_per_s=draw(between(0.001, 1)),
        budget_s=draw(st.just(np.inf) | between(0.05, 1000)),
        max_error=draw(st.just(np.inf) | between(0.1, 0.99)),
        max_memory_mb=draw(st.sampled_from([np.inf, 1500, 500])),
        compute_share=draw(between(0.01, MAX_SHARE)),
        least_latency=draw(st.booleans()),
    )


@settings(derandomize=True, max_examples=150, deadline=None)
@given(situations())
def test_any_situation_gets_a_plan_that_keeps_every_demand_not_given_up(now):
    choice, slack = PLANNER.choose(now), 1.01
    kept, option, rates_hz = choice.situation, choice.option, choice.rates_hz
    share = rates_hz.sum() * now.look_s[option.size, option.costly]
    assert kept.waived <= set(choice.conflicts) and bool(kept.waived) == bool(choice.conflicts)
    assert (rates_hz > 0).all() and (rates_hz <= now.frame_rates_hz).all()
    assert (rates_hz >= kept.least_rates_hz()[option[:2]]).all()
    assert share <= kept.limit("compute") * slack
    assert now.answer_s[option.depth, option.cap] / (1 - share) <= kept.limit("latency") * slack
    assert choice.error <= kept.limit("error") * slack
    assert now.memory_mb[option.size] <= kept.limit("memory")
    assert np.isfinite(choice.objective) and explain(choice)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(situations(), between(1.1, 10))
def test_a_larger_budget_never_gives_a_worse_plan(now, factor):
    tight, easy = PLANNER.choose(now), PLANNER.choose(replace(now, budget_s=now.budget_s * factor))
    assert tight.conflicts or (not easy.conflicts and easy.objective <= tight.objective * 1.02)


def test_a_tighter_budget_takes_depth_and_frame_rate():
    easy, tight = (PLANNER.choose(situation(budget_s=budget_s)) for budget_s in (10, 2.3))
    assert easy.option.depth == 2 > tight.option.depth
    assert tight.share < easy.share == pytest.approx(0.5, abs=1e-3)
    assert binding(easy)[0] == "compute" and binding(tight)[0] == "latency"
    assert "ms more would buy one more round" in explain(tight)


def test_the_multiplier_is_what_easing_the_demand_really_saves():
    before, after = (PLANNER.choose(situation(compute_share=share)) for share in (0.5, 0.51))
    assert binding(before)[1] == pytest.approx((before.objective - after.objective) / 0.01, rel=0.1)


def test_the_weightier_camera_is_looked_at_more():
    rates = PLANNER.choose(situation(weights=np.array([0.2, 0.8]))).rates_hz
    assert rates[1] == pytest.approx(2 * rates[0], rel=0.01)


def test_the_memory_limit_rules_out_the_larger_size():
    assert PLANNER.choose(situation()).option.size == 1
    assert PLANNER.choose(situation(max_memory_mb=1500)).option.size == 0


@pytest.mark.parametrize(
    ("changes", "conflicts", "waived"),
    [
        ({"max_error": 0.1}, ("error",), {"error"}),
        ({"budget_s": 0.1}, ("latency",), {"latency"}),
        ({"max_error": 0.27, "budget_s": 1.0}, ("error", "latency"), {"error"}),
        ({"cameras": 40}, ("age", "compute"), {"age"}),
    ],
)
def test_conflicting_demands_are_named_and_given_up_in_order(changes, conflicts, waived):
    choice = PLANNER.choose(situation(**changes))
    assert set(conflicts) <= set(choice.conflicts) and waived <= choice.situation.waived
    assert "compute" not in choice.situation.waived
    assert explain(choice).startswith("No plan meets")


def test_the_front_camera_is_never_starved():
    now = situation(60, compute_share=0.01, budget_s=0.01, weights=np.geomspace(1e-4, 1, 60))
    choice = PLANNER.choose(now)
    assert 1 / choice.rates_hz[0] + 2 * now.look_s[choice.option[:2]] <= 5.001
