"""Reading a question.

Each part that the facts cover is struck out as it is understood. Whatever has meaning and is left
over becomes a qualifier for the MLLM to judge, so an unknown wording costs time and not truth.
"""

from __future__ import annotations

import re
from dataclasses import replace

from piculet_ros.errors import InputError
from piculet_ros.reasoning.language import cues
from piculet_ros.reasoning.language.amounts import SOME, take_amount
from piculet_ros.reasoning.language.asking import read_wording
from piculet_ros.reasoning.language.nouns import (
    LIGHT,
    LIMIT,
    Mention,
    find_mentions,
    noun_for,
)
from piculet_ros.reasoning.language.places import possible, take_places, take_range
from piculet_ros.reasoning.language.query import Form, Query, Subject, Topic
from piculet_ros.reasoning.language.subjects import SubjectReader
from piculet_ros.reasoning.language.words import (
    LIGHT_COLOUR,
    NUMBER,
    PICTURE,
    Reading,
    to_number,
)
from piculet_ros.reasoning.settings import MAX_QUESTION_CHARS


def read_question(question: str) -> Query:
    if not question.strip():
        raise InputError("the question is empty")
    if len(question) > MAX_QUESTION_CHARS:
        raise InputError(
            f"the question has {len(question)} characters; the limit is {MAX_QUESTION_CHARS}"
        )
    return _Question(question).read()


class _Question:
    def __init__(self, question: str) -> None:
        words, self.whether = read_wording(question)
        self.words = words
        self.whole = words.rest
        self.mentions = find_mentions(words.rest)
        self.base = Query(
            question,
            Topic.OTHER,
            Form.YES_NO if self.whether else Form.OPEN,
            in_picture=bool(words.find(rf"(?:side|half|left|right) (?:of|in) th\w+ {PICTURE}")),
            about_text=bool(words.find(cues.ABOUT_TEXT)),
            asked=True,
        )

    def read(self) -> Query:
        words = self.words
        existence = words.find(r"(?:is|are) there|any|(?:do|can) you (?:see|spot|find)")
        compound = len(self.mentions) > 1 and self._asks_twice()
        signs_as_things = (self.whether and existence) or words.find(
            r"how many \w+ (?:limit )?signs"
        )
        if not (
            signs_as_things or compound or words.find(f"where|{cues.EITHER_SIDE}|how far")
        ) and (match := words.find(cues.LIMIT)):
            return self._limit(match)
        if words.find(cues.READ) and not self._names(LIGHT):
            return replace(self._open(Topic.TEXT), form=Form.OPEN)
        if words.find("(?:select|choose) .* options?|options:"):
            return replace(self._open(Topic.OTHER), form=Form.OPEN)
        about_things = self.mentions and (existence or words.find(cues.COUNT))
        if words.find(cues.GO_AHEAD) or (words.find(cues.ADVICE) and not about_things):
            return replace(self._open(Topic.ADVICE), form=Form.OPEN)
        if compound:  # A description ends with the facts on every thing that was named.
            return replace(self.base, topic=Topic.DESCRIPTION, form=Form.OPEN)
        query = self._closed() if self.mentions and not self._beyond_one_place() else None
        if query:
            return query
        if self.words.find(cues.DESCRIPTION):
            return replace(self._open(Topic.DESCRIPTION), form=Form.OPEN)
        # `What colour is the bus?` is about the bus; `what is that on the road?` is not.
        if self.mentions and not self.mentions[0].plural and self._subject.definite:
            query = self._about(Topic.DETAIL, self._open_form())
            assert query.subject
            return replace(query, subject=self._subject.described(query.subject))
        return replace(self._open(Topic.OTHER), form=self._open_form())

    def _closed(self) -> Query | None:
        """The question, if it is of a kind that facts about objects can answer."""
        words = self.words
        if words.take(cues.COLLISION):
            return self._about(Topic.COLLISION, Form.NUMBER)
        if not (self.whether and words.find(NUMBER)) and words.take(cues.DISTANCE):
            return self._about(Topic.DISTANCE, Form.NUMBER)
        if self._counts_the_subject():
            words.take(cues.COUNT)
            return self._about(Topic.COUNT, Form.NUMBER)
        if words.take(cues.EITHER_SIDE):
            return self._about(Topic.SIDE, Form.SIDE)
        if words.take(cues.PLACE):
            return self._about(Topic.PLACE, Form.SIDE)
        if self._names(LIGHT) and (query := self._light()):
            return query
        if words.find(f"{cues.WH}|{cues.DESCRIPTION}"):
            return None
        if len(self.mentions) == 2:
            words.take("both(?= .* and )")
        if words.find(r"(?<!at )(?:all|most)|every|both|same|each other|many|lots? of|enough"):
            return None
        if words.find(r"^is th(?:e|at|is) .* or(?! +not)"):  # a choice that only the MLLM can make
            self.whether = False
            return None
        return self._existence()

    def _asks_twice(self) -> bool:
        """As in `is there a bus, and how far is the car?`."""
        opening = rf"(?:[?.,;]|\band|\balso) +(?:and |also )?(?=(?:{cues.WH}|is|are|any|do|can)\b)"
        return sum(bool(find_mentions(part)) for part in re.split(opening, self.whole)) > 1

    def _beyond_one_place(self) -> bool:
        """A subject has one place, range and colour of light, and none that it must not have."""
        words = Reading(self.whole)
        words.take(f"{cues.EITHER_SIDE}|{cues.PLACE}")
        take_amount(words, self.mentions[0])
        if exclusion := words.find(rf"(?:{cues.EXCLUSION})(?! \w+ than)"):
            excluded = Reading(words.rest[exclusion.end() :])
            lit = self._names(LIGHT) and excluded.find(LIGHT_COLOUR)
            if lit or take_range(excluded) or take_places(excluded):
                return True
        named = [take_places(Reading(part)) for part in re.split(r"\bor\b", words.rest)]
        places = frozenset().union(*named)
        return len(set(filter(None, named))) > 1 or possible(places) != places

    def _light(self) -> Query | None:
        words = self.words
        colours = re.findall(rf"\b{LIGHT_COLOUR}\b", words.rest)
        asks_state = words.find(r"colors?|state|status|phase|aspect|what|which")
        if len(colours) > 1 or (asks_state and not (self.whether and colours)):
            words.take(LIGHT_COLOUR)
            return self._about(Topic.LIGHT, Form.COLOUR)
        the_light = re.search(r"\b(?:the|my|our|that|this) (\w+ )?$|^\W*$", self._subject.before)
        if colours and the_light:
            words.take(LIGHT_COLOUR)
            return replace(self._about(Topic.LIGHT, Form.YES_NO), expected=colours[0])
        return None

    def _limit(self, match: re.Match[str]) -> Query:
        self.mentions = [Mention(noun_for(LIMIT), *match.span(), plural=False)]
        number = self.words.take(rf"({NUMBER})(?: ?(?:km/?h|kph|mph))?") if self.whether else None
        if self.whether and not number:
            self.whether = bool(self.words.find("^is|^are|^am"))
        if self.whether and (not number or self.words.find("above|over|below|under|than|least")):
            return self._open(Topic.OTHER)
        query = self._about(Topic.LIMIT, Form.YES_NO if number else Form.NUMBER)
        return replace(query, expected=f"{to_number(number[1]):g}" if number else None)

    def _existence(self) -> Query:
        words, mentions = self.words, self.mentions
        between = self.whole[mentions[0].end : mentions[1].start] if len(mentions) > 1 else ""
        other = None
        if re.fullmatch(r" (?:than|and)(?: an?| any)? ", between) and len(mentions) == 2:
            second = self.mentions.pop()
            words.strike(mentions[0].end, second.end)
            other = second.noun
        order = words.take("more|fewer|less") if other and "than" in between else None
        how_many = take_amount(words, mentions[0])
        topic = Topic.MORE if order else Topic.EXISTENCE
        query = self._about(topic, Form.YES_NO, in_own_words=how_many == SOME and self.whether)
        assert query.subject
        subject = query.subject
        if other:
            if subject.test or other.narrower:  # unclear which of the two is qualified
                return replace(self.base, form=Form.YES_NO, places=query.places)
            pair = subject, replace(subject, noun=other)
            subject, second_subject = pair[::-1] if order and order[0] != "more" else pair
            return replace(query, subject=subject, other=second_subject, how_many=how_many)
        return replace(query, how_many=how_many)

    def _about(self, topic: Topic, form: Form, *, in_own_words: bool = False) -> Query:
        subject = self._subject.take(topic, in_own_words=in_own_words)
        return replace(self.base, topic=topic, form=form, subject=subject, places=subject.places)

    def _counts_the_subject(self) -> bool:
        """True for `how many red cars`, false for `how many wheels has the bus` or its number."""
        cue = self.words.find(cues.COUNT)
        if cue is None or self.words.find(r"(?:route|plate|phone|what) number|number (?:is|on)"):
            return cue is not None and bool(self.words.find("what number of"))
        if "number" in cue[0] and self._subject.definite and not self.mentions[0].plural:
            return False
        between = self.whole[cue.end() : self.mentions[0].start]
        between = re.sub(r"^ (?:up |how many )?(?:all |of |for me )*(?:the |these )?", "", between)
        return not re.search(r"\b(?:the|an?|this|that|do|does|has|on|in)\b", between)

    def _open(self, topic: Topic) -> Query:
        whole = Reading(self.whole)
        places = take_places(whole)
        if topic is Topic.ADVICE:  # a turn to the left concerns what is on the left
            places |= set(re.findall(r"\b(?:left|right)\b(?! of way)", whole.rest))
        places = possible(places)
        on = self.mentions[0].noun if self.mentions and topic is Topic.TEXT else None
        subject = Subject(on, places) if on else None
        return replace(self.base, topic=topic, places=places, subject=subject)

    def _open_form(self) -> Form:
        whole = Reading(self.whole)
        if whole.find("how many"):
            return Form.NUMBER
        if whole.find(cues.EITHER_SIDE):
            return Form.SIDE
        if whole.find("(?:what|which)(?: is the)? color"):
            return Form.COLOUR
        return Form.YES_NO if self.whether and not whole.find("or") else Form.OPEN

    def _names(self, label: str) -> bool:
        return bool(self.mentions) and self.mentions[0].noun.labels == {label}

    @property
    def _subject(self) -> SubjectReader:
        return SubjectReader(self.words, self.whole, self.mentions)
