"""Whether there are any, and how many."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, inf, prod

import numpy as np
from numpy.typing import NDArray

from piculet_ros.reasoning import wording
from piculet_ros.reasoning.beliefs import PLAUSIBLE, Belief, Scene, likely
from piculet_ros.reasoning.findings.finding import (
    Finding,
    cannot_tell,
    frames,
    matching,
    no_distance,
    yes_or_no,
)
from piculet_ros.reasoning.language.query import Query, Topic
from piculet_ros.reasoning.language.words import LIGHT_COLOURS
from piculet_ros.specialists.base import LIKELY


def existence(scene: Scene, query: Query) -> Finding:
    assert query.subject
    if query.other:
        parts = [existence(scene, alone) for alone in _each_alone(query)]
        if not any(part.short == "no" for part in parts) and any(part.reason for part in parts):
            return next(part for part in parts if part.reason)
        deciding = [part for part in parts if part.short == "no"][:1] or parts
        both = _joined([replace(part, text=part.text.partition(". ")[2]) for part in deciding])
        return yes_or_no(deciding[0].short == "yes", both)
    beliefs = matching(scene, query)
    chances = _count_chances(scene, query, beliefs)
    low, high = query.how_many
    allowed = np.array([low <= count <= high for count in range(len(chances))])
    # An exact count is judged as `how many` would be, so that the two never disagree.
    exact = 0 < low <= high < inf
    yes = bool(allowed[_likeliest(chances)] if exact else chances[allowed].sum() >= 0.5)
    agreeing = chances * (allowed == yes)
    count, chance = int(agreeing.argmax()), float(agreeing.sum())
    if count < low or count <= high < inf:  # one more object could change the answer
        if gap := _gap(scene, query):
            return cannot_tell(gap, final=not likely(beliefs) and not scene.seeing)
        return yes_or_no(yes, _perhaps_more(scene, query, beliefs[:count], chance))
    # Boxes in one picture err together, so several doubtful ones make no certainty.
    if yes and low:
        chance = min(chance, max(LIKELY, beliefs[ceil(low) - 1].probability))
    return yes_or_no(yes, _tally(scene, query, beliefs[:count], chance))


def count_of(scene: Scene, query: Query) -> Finding:
    assert query.subject
    beliefs = matching(scene, query)
    if gap := _gap(scene, query):
        so_far = f"; I do see {wording.sought(query.subject, len(likely(beliefs)))}"
        return cannot_tell(gap + so_far * bool(likely(beliefs)), final=True, about=likely(beliefs))
    chances = _count_chances(scene, query, beliefs)
    count = _likeliest(chances)
    return _perhaps_more(scene, query, beliefs[:count], float(chances[count]))


def more(scene: Scene, query: Query) -> Finding:
    first, second = (count_of(scene, alone) for alone in _each_alone(query))
    if first.reason or second.reason:
        return first if first.reason else second
    ours, theirs = (_count_chances(scene, q, matching(scene, q)) for q in _each_alone(query))
    chance = float(np.tril(np.outer(ours, theirs), -1).sum())
    yes = len(first.evidence) * (first.short != "0") > len(second.evidence) * (second.short != "0")
    both = replace(_joined([first, second]), confidence=chance if yes else 1 - chance)
    return yes_or_no(yes, both)


def _count_chances(scene: Scene, query: Query, beliefs: Sequence[Belief]) -> NDArray[np.float64]:
    """The probability of each count, taking the beliefs as independent."""
    assert query.subject
    chances = np.ones(1)
    # Many very weak boxes do not add up to an object.
    for belief in (belief for belief in beliefs if belief.probability >= PLAUSIBLE):
        real = min(belief.probability, belief.fits.get(query.subject.test, 1.0))
        chances = np.convolve(chances, [1 - real, real])
    chances[1:] *= scene.weights.asked_odds if query.asked else 1
    return chances / chances.sum()


def _likeliest(chances: NDArray[np.float64]) -> int:
    """Whether there are any is decided first, so that `how many` agrees with `is there`."""
    return 0 if chances[0] > 0.5 else 1 + int(chances[1:].argmax())


def _perhaps_more(scene: Scene, query: Query, seen: Sequence[Belief], chance: float) -> Finding:
    """A tally that an object which the detector missed would overturn."""
    finding = _tally(scene, query, seen, chance * (1 - scene.weights.missed))
    return replace(finding, hasty=not scene.looked_closely(query))


def _gap(scene: Scene, query: Query) -> str:
    """Why the objects found may not be all that fit."""
    subject = query.subject
    assert subject
    if not (subject.range_m or subject.state):
        return scene.blindness(query)
    wider = likely(scene.about(replace(subject, range_m=None, state=None), query.in_picture))
    if subject.range_m and (unranged := [b for b in wider if b.object.distance_m is None]):
        return no_distance(unranged[0])
    if subject.state and wider and not any(b.object.state in LIGHT_COLOURS for b in wider):
        return "the colour of the traffic light cannot be made out"
    return scene.blindness(query)


def _tally(scene: Scene, query: Query, seen: Sequence[Belief], chance: float) -> Finding:
    """A finding that these things fit, worded with their places."""
    subject = query.subject
    assert subject
    count = len(seen)
    rejected = scene.about(subject, query.in_picture) if subject.test and not count else []
    if rejected:  # as sure as the best of them was doubtful
        chance *= 1 - max(b.probability * b.fits.get(subject.test, 0) for b in rejected)
    text = f"I {'probably ' * (chance < wording.SURE)}see {wording.sought(subject, count)}"
    if subject.nearest and query.topic is Topic.EXISTENCE and likely(rejected):
        doubt = "probably " * (chance < wording.SURE)
        text = f"The nearest {subject.noun.name} is {doubt}not a {subject.qualified}"
    elif count == 1 and not subject.places:
        text = f"{text.removesuffix(' in view')} {wording.whereabouts(seen[0], query.in_picture)}"
    elif count > 1 and not subject.places:
        text = f"{text.removesuffix(' in view')}: {wording.spread(seen)}"
    evidence = [belief.evidence() for belief in seen] or frames(scene, query)
    return Finding(text + ".", str(count), chance, tuple(evidence))


def _each_alone(query: Query) -> list[Query]:
    return [replace(query, subject=each, other=None) for each in (query.subject, query.other)]


def _joined(findings: Sequence[Finding]) -> Finding:
    return Finding(
        " ".join(finding.text for finding in findings),
        confidence=prod(finding.confidence for finding in findings),
        evidence=tuple(each for finding in findings for each in finding.evidence),
        hasty=any(finding.hasty for finding in findings),
    )
