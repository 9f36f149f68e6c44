"""Holding a reply against the beliefs, sentence by sentence."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from piculet_ros.reasoning.beliefs import Scene
from piculet_ros.reasoning.findings import covers, find
from piculet_ros.reasoning.findings.finding import Finding
from piculet_ros.reasoning.language.claims import read_claims, split_sentences
from piculet_ros.reasoning.language.query import Form, Query, Topic
from piculet_ros.reasoning.language.short import declines, short_answer
from piculet_ros.reasoning.language.words import content_words, normalise
from piculet_ros.scene.answer import Claim, ClaimKind, Verdict

# No fact can back a go-ahead, so none is passed on.
_GO_AHEAD = re.compile(
    r"\bsafe (?:for [\w ]+ )?to\b|\b(?:you|we|driver|ego \w+) (?:can|may) (?:safely )?"
    r"(?:go|proceed|turn|pass|overtake|merge|continue|drive)"
)
# In advice or a description, these are taken for one too.
_REASSURES = re.compile(
    r"^\W*yes\b|\bsafe(?:ly)?\b|\b(?:can|may|(?:allowed|free|clear|ok|okay) to) "
    r"(?:go|proceed|turn|pass|overtake|merge|continue|drive)"
    r"|(?<!sky)(?<!weather) is (?:clear|empty)\b|\bno (?:\w+ )?(?:hazard|danger|obstacle)"
)


@dataclass(frozen=True)
class CheckedClaim:
    claim: Claim
    query: Query
    finding: Finding


@dataclass(frozen=True)
class CheckedSentence:
    text: str
    checks: tuple[CheckedClaim, ...]

    @property
    def stands(self) -> bool:
        """A sentence stays only if all that the facts could check was borne out."""
        return all(check.claim.verdict is Verdict.SUPPORTED for check in self.checks)

    @property
    def claims(self) -> list[Claim]:
        unchecked = Claim(self.text, ClaimKind.OTHER, Verdict.UNCHECKED)
        return [check.claim for check in self.checks] or [unchecked]


def check(scene: Scene, reply: str) -> list[CheckedSentence]:
    return [
        CheckedSentence(
            sentence,
            tuple(
                _judge(scene, assertion.kind, assertion.query)
                for assertion in read_claims(sentence)
                if covers(scene, assertion.query)
            ),
        )
        for sentence in dict.fromkeys(split_sentences(reply))
    ]


def _judge(scene: Scene, kind: ClaimKind, query: Query) -> CheckedClaim:
    finding = find(scene, query)
    verdict = {"yes": Verdict.SUPPORTED, "no": Verdict.CONTRADICTED}.get(finding.short or "")
    if verdict is None and finding.absent:  # the colour of a light that is not there
        verdict = Verdict.CONTRADICTED
    claim = Claim(query.text, kind, verdict or Verdict.UNCHECKED, finding.evidence)
    return CheckedClaim(claim, query, finding)


def revise(query: Query, sentences: Sequence[CheckedSentence]) -> list[CheckedSentence]:
    """The sentences that may be said."""
    advising = query.topic is Topic.ADVICE
    banned = _REASSURES if advising or query.topic is Topic.DESCRIPTION else _GO_AHEAD
    return [
        sentence
        for sentence in sentences
        if sentence.stands
        and not declines(sentence.text)
        and not (advising and not sentence.checks)  # Advice rests on what was seen, or is left out.
        and not banned.search(normalise(sentence.text))
    ]


def is_relevant(query: Query, reply: str) -> bool:
    """Whether the reply has the form that the question asks for, and does more than echo it."""
    if query.form is not Form.OPEN:
        return short_answer(reply, query.form) is not None
    is_echo = content_words(normalise(reply)) == content_words(normalise(query.text))
    return not declines(reply) and not is_echo
