"""Model-labelled practice: the questions of the true lessons, put to every other frame.

A frame comes with two or three true answers. The specialists can answer the other questions about
it too, and the frame is encoded already.
"""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from piculet_ros.api import Piculet
from piculet_ros.feedback.lessons import Lesson, Photo
from piculet_ros.reasoning.language.nouns import plural
from piculet_ros.reasoning.language.query import Form, Query, Subject, Topic
from piculet_ros.reasoning.language.questions import read_question

_COMMONEST_QUESTIONS = 32

_WORDINGS = {
    Topic.EXISTENCE: (
        "Are there any {things}?",
        "Can you see a {thing}?",
        "Do you see a {thing} in this picture?",
        "Is any {thing} visible?",
        "Does the scene contain a {thing}?",
    ),
    Topic.COUNT: (
        "How many {things} are there?",
        "How many {things} can you see?",
        "Count the {things}.",
    ),
}


class Examiner:
    def __init__(self, lessons: Sequence[Lesson], piculet: Piculet) -> None:
        self._piculet = piculet
        closed = Counter(each.query for each in lessons if each.query.form is not Form.OPEN)
        self._queries = [query for query, _ in closed.most_common(_COMMONEST_QUESTIONS)]
        self._known = {(each.photo, meaning(each.query)) for each in lessons}

    def answers(self, photo: Photo) -> list[tuple[Query, str]]:
        """What the facts say to each question that has no true answer for this photo."""
        views, chance = self._piculet.views(photo.read()), random.Random(photo.key)
        found = []
        for query in self._queries:
            short = self._piculet.reasoner.from_facts(query.text, views).short
            if short and (photo, meaning(query)) not in self._known:
                found += [(each, short) for each in (query, *_reworded(query, chance))]
        return found


def meaning(query: Query) -> Query:
    """Equal for two wordings of one question, as far as the facts can tell."""
    return replace(query, text="", in_picture=False) if query.subject else query


def drawn(
    lessons: Sequence[Lesson], practice: Sequence[Lesson], each: int, chance: random.Random
) -> Iterator[Lesson]:
    """For each lesson, some practice on the same question, with the same mix of answers.

    Most frames hold no bus. Taught all the practice, a model would learn to say no without looking.
    """
    pools = defaultdict(list)
    for lesson in practice:
        pools[meaning(lesson.query), lesson.answer].append(lesson)
    for lesson in lessons:
        answers = ("yes", "no") if lesson.query.form is Form.YES_NO else (lesson.answer,)
        choices = [pools[meaning(lesson.query), answer] for answer in answers]
        for _ in range(each if all(choices) else 0):
            yield chance.choice(chance.choice(choices))


def _reworded(query: Query, chance: random.Random) -> list[Query]:
    """Another way to ask, so that what is learnt does not hang on one sentence."""
    if not (query.subject and query.subject == Subject(query.subject.noun)):
        return []
    name = query.subject.noun.name
    others = (
        read_question(wording.format(thing=name, things=plural(name)))
        for wording in _WORDINGS.get(query.topic, ())
    )
    alike = [other for other in others if meaning(other) == meaning(query)]
    return chance.sample(alike, min(len(alike), 1))
