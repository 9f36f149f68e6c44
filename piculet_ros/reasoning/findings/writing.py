"""What is written in view. It is quoted, and never interpreted."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher

from piculet_ros.reasoning import wording
from piculet_ros.reasoning.beliefs import Scene, likely, presupposed
from piculet_ros.reasoning.findings.finding import (
    SETTLED,
    Finding,
    cannot_tell,
    matching,
    yes_or_no,
)
from piculet_ros.reasoning.language.nouns import STOP_SIGN
from piculet_ros.reasoning.language.query import Query
from piculet_ros.scene.answer import Evidence
from piculet_ros.scene.boxes import share_inside
from piculet_ros.scene.facts import SceneFacts, SceneObject, SceneText


def text_in_view(scene: Scene, query: Query) -> Finding:
    facing = scene.facing(query)
    views = [view.facts for view in facing if view in scene.seeing]
    read = [each for facts in views for each in _written(facts)]
    unread = views and not any("text" in facts.searched_labels for facts in views)
    read += [
        ("STOP", belief.evidence())
        for belief in likely(scene.beliefs)
        if belief.object.label == STOP_SIGN and belief.view in facing
    ]
    if query.subject:
        boxes = [belief.object.box_xyxy for belief in presupposed(matching(scene, query))]
        read = [(t, e) for t, e in read if (share_inside(e.box_xyxy or (), boxes) > 0.5).any()]
    evidence = tuple(each for _, each in read)
    if unread and not read:
        return cannot_tell("no text was looked for in this frame", final=True)
    if query.expected is not None:
        wanted, seen = (_letters(t) for t in (query.expected, " ".join(t for t, _ in read)))
        common = SequenceMatcher(None, wanted, seen, autojunk=False).find_longest_match().size
        found = Finding("", confidence=SETTLED, evidence=evidence, final=True)
        return yes_or_no(common >= 0.8 * len(wanted), found)
    if not read:
        return cannot_tell(scene.blindness(query) or "I can read no text there", final=True)
    quoted = wording.listed(['"' + " ".join(t.replace('"', "'").split()) + '"' for t, _ in read])
    chance = min(each.score for each in evidence)
    return Finding(f"I read {quoted}.", None, chance, evidence, final=True)


def _written(facts: SceneFacts) -> Iterator[tuple[str, Evidence]]:
    holders: list[SceneText | SceneObject] = [*facts.texts, *facts.objects]
    for each in holders:
        if each.text:
            evidence = Evidence(facts.camera, facts.stamp_ns, "text", each.score, each.box_xyxy)
            yield each.text, evidence


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
