"""Reading what a question is about: a noun, with all that narrows it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from piculet_ros.reasoning.language import cues
from piculet_ros.reasoning.language.nouns import LIGHT, PEOPLE, Mention, Noun, noun_for
from piculet_ros.reasoning.language.places import US, take_places, take_range
from piculet_ros.reasoning.language.query import Subject, Topic
from piculet_ros.reasoning.language.words import (
    COLOURS,
    LIGHT_COLOUR,
    PICTURE,
    Reading,
    content_words,
)

_MEASURED_FROM_US = (Topic.SIDE, Topic.PLACE, Topic.DISTANCE, Topic.COLLISION)


class SubjectReader:
    """Of the first thing that a question mentions. `whole` is the text before any was struck."""

    def __init__(self, words: Reading, whole: str, mentions: Sequence[Mention]) -> None:
        self.words, self.whole, self.mentions = words, whole, mentions
        self.before = whole[: mentions[0].start]
        self.definite = bool(re.search(r"\bth(?:e|at|is) (\w+ ){0,2}$", self.before))

    def take(self, topic: Topic, *, in_own_words: bool = False) -> Subject:
        """With `in_own_words`, a qualifier's test is what is left of the question itself."""
        words = self.words
        mention = self._join_alternatives()
        noun = mention.noun
        beside = self._take_beside(mention)
        words.strike(mention.start, mention.end)
        if topic is Topic.LIGHT:  # `Which light is lit on the signal?` names one thing twice.
            for again in (each for each in self.mentions if each.noun == noun):
                words.strike(again.start, again.end)
        words.take(r"(?:the )?(?:ego|my|our|your) (?:car|vehicle)(?='s| camera)")
        range_m = take_range(words) if topic is not Topic.DISTANCE else None
        places = take_places(words)
        nearest = bool(words.take(r"nearest|closest|next(?! to)|lead(?:ing)?"))
        state = words.take(LIGHT_COLOUR) if noun.labels == {LIGHT} else None
        words.take(cues.NO_NARROWING)
        # Whatever the cameras can make out is near, but `is the car near us?` asks for more.
        if not self.definite:
            words.take(rf"(?:near|close to) (?:{US}|here)|(?:near|close) by")
        if topic in _MEASURED_FROM_US:
            words.take(US)
        if not noun.labels <= PEOPLE:
            words.take(cues.ON_THE_ROAD)
        elif words.take(r"on foot|walking(?! +(?:an?|their|his|her|across|on|towards?)\b)"):
            noun = noun if noun.narrower else noun_for("pedestrian")

        subject = Subject(noun, places, range_m, state[0] if state else None, nearest, beside)
        filler = cues.TOPIC_FILLER.get(topic, "")
        before, after = words.rest[: mention.start], words.rest[mention.end :]
        bare = topic is Topic.EXISTENCE and not (places or range_m or state or beside)
        lead, tail = _lead(before, filler), _tail(after, filler) or self._predicate(after, bare)
        if not (noun.narrower or lead or tail):
            return subject
        if not lead and _tidy(tail) in COLOURS:  # `is the car red?` is about a red car
            lead, tail = tail, ""
        phrase = _tidy(f"{lead} {noun.name} {tail}")
        left_over = _tidy(before + self.whole[mention.start : mention.end] + after).capitalize()
        test = f"{left_over}?" if in_own_words else f"Is this a {phrase}?"
        return replace(subject, qualified=phrase, test=test)

    def _predicate(self, after: str, only_existence: bool) -> str:
        """What is said of the noun in words that are mostly filler, as in `is the light on?`."""
        said = Reading(_tidy(after))
        if said.find(rf"^(?:that |who )?(?:is |are )?(?:{cues.ATTRIBUTE})"):
            return said.rest
        asked = only_existence and re.search(r"^\W*(?:is|are|does|do) th(?:e|at|is) ", self.whole)
        return said.rest if asked and self.definite and not said.find(cues.PRESENCE) else ""

    def described(self, subject: Subject) -> Subject:
        """In `what is the red car doing?` only `red` picks out the object."""
        adjectives = content_words(re.split(r"\bth(?:e|at|is) ", self.before)[-1])
        if not (adjectives or subject.noun.narrower):
            return replace(subject, qualified="", test="")
        phrase = " ".join([*adjectives, subject.noun.name])
        return replace(subject, qualified=phrase, test=f"Is this a {phrase}?")

    def _join_alternatives(self) -> Mention:
        """Read `cars or trucks`, and `a bus (coach)`, as one noun."""
        joined = self.mentions[0]
        for following in self.mentions[1:]:
            between = self.whole[joined.end : following.start]
            joins = re.fullmatch(r"(?:,? (?:n?or|and)|,|/| \()(?: ?an?| any)? ?", between)
            if not joins or following.noun.narrower:
                break
            noun = joined.noun
            if not following.noun.labels <= noun.labels:
                name = f"{noun.name} or {following.noun.name}"
                noun = Noun(name, noun.labels | following.noun.labels, noun.narrower)
            joined = Mention(noun, joined.start, following.end, joined.plural)
        return joined

    def _take_beside(self, mention: Mention) -> tuple[str, Noun] | None:
        for anchor in self.mentions:
            between = self.whole[mention.end : anchor.start]
            match = re.search(
                r"(?:(?:on|to) the )?(left|right)(?: side)? of (?:the|an?) $", between
            )
            if match and not anchor.noun.narrower and anchor.noun.name != "vehicle":
                self.words.strike(mention.end + match.start(), anchor.end)
                return match[1], anchor.noun
        return None


def _tidy(text: str) -> str:
    return " ".join(re.sub(r"[^\w\s'\",]", " ", text).split()).strip(", ")


def _lead(before: str, filler: str) -> str:
    """The words before the noun, from the first that has meaning."""
    meaningful = content_words(before, filler)
    first = meaningful and re.search(rf"\b{meaningful[0]}\b", before)
    return before[first.start() :] if first else ""


def _tail(after: str, filler: str) -> str:
    """The words after the noun, up to the last that has meaning, as a description."""
    meaningful = content_words(after, filler)
    if not meaningful:
        return ""
    *_, last = re.finditer(rf"\b{meaningful[-1]}\b", after)
    tail = after[: last.end()]
    tail = re.sub(rf"\b(?:(?:do|can) you see|are there|in th\w+ (?:{PICTURE}|scene))\b", " ", tail)
    return re.sub(
        r"^\s*(?:that |which |who )?(?:are|is)\b", "that is", re.sub(r"^\s*have\b", "with", tail)
    )
