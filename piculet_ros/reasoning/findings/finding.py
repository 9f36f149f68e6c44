"""A finding, and the beliefs that it may rest on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from math import inf

from piculet_ros.reasoning.beliefs import PLAUSIBLE, Belief, Scene, likely, presupposed
from piculet_ros.reasoning.language.query import Query, Topic
from piculet_ros.scene.answer import Evidence
from piculet_ros.specialists.base import LIKELY

SETTLED = 0.8
"""A finding at least this sure needs no closer look."""


@dataclass(frozen=True)
class Finding:
    text: str
    short: str | None = None
    confidence: float = 0.0
    evidence: tuple[Evidence, ...] = ()
    reason: str = ""
    """Why there is no answer. Empty if there is one."""
    final: bool = False
    """No closer look could change it."""
    absent: bool = False
    """There is no answer because the thing asked about is not there."""
    hasty: bool = False
    """One more object would change it, and the far road has not been looked at closely."""

    @property
    def settled(self) -> bool:
        return self.final or (not (self.reason or self.hasty) and self.confidence >= SETTLED)


def cannot_tell(reason: str, *, final: bool = False, about: Sequence[Belief] = ()) -> Finding:
    evidence = tuple(belief.evidence() for belief in about)
    return Finding(f"I can't tell: {reason}.", evidence=evidence, reason=reason, final=final)


def yes_or_no(yes: bool, finding: Finding) -> Finding:
    short = "yes" if yes else "no"
    return replace(finding, text=f"{short.capitalize()}. {finding.text}".strip(), short=short)


def matching(scene: Scene, query: Query) -> list[Belief]:
    """The beliefs that fit the subject, qualifier included, the likeliest first."""
    subject = query.subject
    assert subject
    beliefs = scene.about(subject, query.in_picture)
    if subject.nearest:
        beliefs = sorted(presupposed(beliefs), key=Belief.nearness)
        if query.topic is Topic.EXISTENCE:  # `is the nearest car red?`
            beliefs = beliefs[:1]
    if subject.test:
        beliefs = [belief for belief in beliefs if belief.fits.get(subject.test, 0) >= LIKELY]
    return beliefs[:1] if subject.nearest else beliefs


def unjudged(scene: Scene, query: Query) -> list[Belief]:
    """The objects whose crops the MLLM must still see before the query's qualifier is settled."""
    subject = query.subject
    if not (subject and subject.test):
        return []
    beliefs = [b for b in scene.about(subject, query.in_picture) if b.probability >= PLAUSIBLE]
    passed = likely([belief for belief in beliefs if belief.fits.get(subject.test, 0) >= SETTLED])
    fewest, most = query.how_many
    if query.topic is Topic.EXISTENCE and most == inf and len(passed) >= fewest:
        return []
    queue = sorted(likely(beliefs) or beliefs, key=Belief.nearness)
    if subject.nearest and query.topic is Topic.EXISTENCE:
        queue = sorted(presupposed(beliefs), key=Belief.nearness)[:1]
    elif subject.nearest and likely(beliefs):  # None behind the first that fits can matter.
        queue = list(takewhile(lambda belief: belief.fits.get(subject.test, 0) < LIKELY, queue))
    return [belief for belief in queue if subject.test not in belief.fits]


def frames(scene: Scene, query: Query) -> list[Evidence]:
    return [Evidence(view.facts.camera, view.facts.stamp_ns) for view in scene.facing(query)]


def no_distance(belief: Belief) -> str:
    why = belief.view.facts.no_distance_reason or f"the {belief.object.label} is not in full view"
    return f"there is no distance, since {why}"
