"""Splitting a reply into claims. Each is a yes-or-no query that the reply answers with yes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf

from piculet_ros.reasoning.language.amounts import EXACT, Span, last_bound
from piculet_ros.reasoning.language.nouns import (
    LIGHT,
    LIMIT,
    PEOPLE,
    VEHICLE,
    Mention,
    find_mentions,
    noun_for,
)
from piculet_ros.reasoning.language.places import possible, take_places, take_range
from piculet_ros.reasoning.language.query import Form, Query, Subject, Topic
from piculet_ros.reasoning.language.words import (
    COLOURS,
    LENGTH_UNIT,
    LIGHT_COLOUR,
    NUMBER,
    Reading,
    normalise,
    to_number,
)
from piculet_ros.scene.answer import ClaimKind

_QUOTED = re.compile(r"[\"“]([^\"“”]+)[\"”]|(?<!\w)'([^']+)'(?!\w)")
_UNQUOTED = re.compile(r"\b(?:says|saying|reads|reading) ([^,.;\"“']+)")
_SPEED = re.compile(
    rf"\b({NUMBER}) ?(?:mph|km/?h|kph|(?:miles|kilomet\w+) (?:per|an) hour)"
    rf"|\b(?:speed limit|limit of)\b[^,.;]*?\b({NUMBER})(?!\d| ?m\b|%)"
)
_EMPTY_ROAD = re.compile(
    r"\bno traffic(?= *(?:[.,]|$|visible|in sight|on |at all))|\bempty (?:road|street|highway)"
    r"|\b(?:road|street|highway) (?:is|appears|looks) (?:(?!not )\w+ ){0,3}empty"
    r"(?!,? (?:except|but|save))"
)
_CLAUSE_END = re.compile(
    r";|:(?! \w+\W*$)|\b(?:but|while|although|though|whereas|and there"
    r"|and (?=an? |the |(?:on|to) the \w+ is ))"
    r"|, and (?=(?:\w+ ){2,}\w)"
)
_DENIAL = re.compile(
    r"\b(?:no(?! (?:doubt|longer|(?:more|fewer|less) than))|without|nor|neither|lack(?:s|ing)?"
    r"|absence"
    r"|not (?:see|find|spot|detect|make out|any|an?|contain|include|show|have)"
    r"|(?:free|clear|devoid) of)"
    r"\b(?:(?!\b(?:is|are|with|on|in|near|except|only|just|to)\b).)*$"
)
_NOT_AN_ADJECTIVE = (
    rf"{NUMBER}|dozen|several|multiple|many|numerous|few|couple|more|fewer|of|an?|the|with|and|or"
    r"|is|are|on|in|at|lanes?|way|stor\w+"
)
_NOT_LIT = rf" (?:is|are) (?:not|no longer) ({LIGHT_COLOUR})\b"
_DENIAL_AFTER = re.compile(
    r"(?:,? (?:and|or) (?:\w+ ){0,1}\w+)? (?:(?:is|are) (?:not (?:visible|present|in view|there)"
    r"|absent"
    r"|nowhere)|can not be seen)"
)
# What follows these is said of something else, or is denied, or is a size.
_NOT_ITS_SETTING = re.compile(
    rf", with\b.*|\bnot (?:on|to|in|ahead|behind)\b.*"
    rf"|\b{NUMBER}{LENGTH_UNIT} (?:long|wide|high|tall)"
    r"|\b(?:left|right|front|back|ahead)(?: side)? of (?:the|an?) (\w+ )?$"
)


@dataclass(frozen=True)
class Assertion:
    kind: ClaimKind
    query: Query


def split_sentences(text: str) -> list[str]:
    """Sentences and list items, with a full stop inside a number or a quotation left alone."""
    hidden = _QUOTED.sub(lambda match: "_" * (len(match[0]) - 2) + match[0][-2:], text)
    cuts = [m.end() for m in re.finditer(r"(?<!^\d)[.!?][\"”]?(?=\s)|\n", hidden, re.MULTILINE)]
    parts = (text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True))
    items = (re.sub(r"^\s*(?:[-*#]+|\d+[.)](?=\s))|\*\*", "", part).strip() for part in parts)
    return [item for item in items if re.search(r"\w", item)]


def read_claims(sentence: str) -> list[Assertion]:
    """What one sentence asserts that facts could check."""
    claims = [_written(match[1] or match[2]) for match in _QUOTED.finditer(sentence)]
    text = normalise(_QUOTED.sub('""', sentence))
    if speed := _SPEED.search(text):
        value = f"{to_number(speed[1] or speed[2]):g}"
        subject = Subject(noun_for(LIMIT))
        query = Query(f"speed limit {value}", Topic.LIMIT, Form.YES_NO, subject, expected=value)
        if not re.search(r"\bnot $", text[: speed.start(1 if speed[1] else 2)]):
            claims.append(Assertion(ClaimKind.TEXT, query))
    elif (unquoted := _UNQUOTED.search(text)) and not _is_a_person(text[: unquoted.start()]):
        claims.append(_written(unquoted[1]))
        text = text[: unquoted.start()] + text[unquoted.end() :]
    if _EMPTY_ROAD.search(text):
        empty = Query(
            "no vehicles", Topic.EXISTENCE, Form.YES_NO, Subject(VEHICLE), how_many=(0, 0)
        )
        claims.append(Assertion(ClaimKind.EXISTENCE, empty))
    for clause in _CLAUSE_END.split(text):
        mentions = find_mentions(clause)
        starts = [0, *(mention.end for mention in mentions)]
        ends = [*(mention.start for mention in mentions[1:]), len(clause)]
        for mention, start, end in zip(mentions, starts, ends, strict=False):
            if not (speed and mention.noun.name == LIMIT):
                claims.extend(_about(clause, mention, start, end))
    return claims


def _is_a_person(before: str) -> bool:
    """Whether the words end with one, as in `a man is` reading a newspaper."""
    return any(
        mention.noun.labels <= PEOPLE and before[mention.end :] in (" ", " is ", " are ")
        for mention in find_mentions(before)
    )


def _written(words: str) -> Assertion:
    words = words.strip(" .,")
    query = Query(f'the text "{words}"', Topic.TEXT, Form.YES_NO, expected=words, about_text=True)
    return Assertion(ClaimKind.TEXT, query)


def _about(clause: str, mention: Mention, start: int, end: int) -> Iterator[Assertion]:
    """The claims about one mention, from the words between its neighbours."""
    before, after = clause[start : mention.start], clause[mention.end : end]
    noun, spoken = mention.noun, clause[mention.start : mention.end]
    lead = re.search(
        rf"\b(?:(?!(?:{_NOT_AN_ADJECTIVE})\b)[a-z]+,? ){{0,2}}{spoken}$", before + spoken
    )
    assert lead
    before, adjectives = before[: lead.start()], before[lead.start() :].split()
    colour = next((word for word in adjectives if word in COLOURS), None)

    # `A car to the left of the bus` does not put the car on our left.
    setting = Reading(_NOT_ITS_SETTING.sub("", after))
    fronted = r"\W*(?:on|to|in|ahead|behind)\b.*?(?=,| there| is |$)"
    if start == 0 and (match := re.match(fronted, clause[: mention.start])):
        setting.rest += f", {match[0]}."
    range_m, places = take_range(setting), possible(take_places(setting))
    subject = Subject(noun, places)
    shown = " ".join(filter(None, [colour, spoken])) + "".join(f", {p}" for p in sorted(places))
    query = Query(shown, Topic.EXISTENCE, Form.YES_NO, subject, places=places)
    denied = _DENIAL.search(clause[: mention.start]) or _DENIAL_AFTER.match(clause, mention.end)

    if noun.labels == {LIGHT}:
        state = colour or _stated_colour(after)
        if not state and (unlit := re.match(_NOT_LIT, after)):
            state, denied, before = unlit[1], unlit, ""
        if state and re.fullmatch(LIGHT_COLOUR, state):
            # `The light is green` speaks for all the lights there; `a green light` for one.
            if re.search(r"\bthe $", before):
                query = replace(query, topic=Topic.LIGHT, expected=state)
            else:
                query = replace(query, subject=replace(subject, state=state))
            query = replace(query, text=shown if colour else f"{state} {shown}")
    elif colour or noun.narrower:
        phrase = f"{colour} {noun.name}" if colour else noun.name
        subject = replace(subject, qualified=phrase, test=f"Is this a {phrase}?")
        query = replace(query, subject=subject)

    if denied:
        if "other" not in adjectives or noun.name in ("vehicle", "car"):
            assert query.subject
            subject = replace(query.subject, range_m=range_m)
            denial = replace(query, topic=Topic.EXISTENCE, subject=subject, how_many=(0, 0))
            yield Assertion(ClaimKind.EXISTENCE, replace(denial, text=f"no {query.text}"))
        return
    amount = _amount(before, after)
    if query.expected or (query.subject and query.subject.state):
        yield Assertion(ClaimKind.LIGHT_STATE, query)
    elif not amount:
        yield Assertion(ClaimKind.POSITION if places else ClaimKind.EXISTENCE, query)
    if amount:
        said, span = amount
        yield Assertion(ClaimKind.COUNT, replace(query, text=f"{said} {query.text}", how_many=span))
    if range_m:
        ranged = replace(subject, range_m=range_m)
        text = f"{spoken} at {max(range_m[0], 0):.0f} to {range_m[1]:.0f} m"
        yield Assertion(ClaimKind.DISTANCE, replace(query, text=text, subject=ranged))


def _stated_colour(after: str) -> str | None:
    verb = r"\b(?:is|are|shows?|showing|turn(?:s|ed|ing)|glow(?:s|ing)|lit|displays?|displaying)"
    between = rf"(?:from {LIGHT_COLOUR} to |(?:(?!not? |from )\w+ ){{0,2}}?)"
    match = re.search(rf"{verb} {between}({LIGHT_COLOUR})\b", after)
    return match[1] if match else None


def _amount(before: str, after: str) -> tuple[str, Span] | None:
    """How many are said to be there, and the true counts that this allows."""
    if bound := last_bound(before):
        return bound
    if vague := re.search(r"\b(many|numerous|few) $", before):
        return vague[1], (2, inf)
    stated = re.search(rf"\b(?:(about|around|roughly|approximately) )?{EXACT} $", before)
    listed = re.fullmatch(rf"()(?::| is) ({NUMBER})\W*", after)
    if not (match := stated or listed):
        return None
    count = to_number(match[2])
    # `One car is red` does not count the cars.
    if count == 1 and not (listed or re.search(r"\b(?:there is|only|just) ", before)):
        return "1", (1, inf)
    slack = max(1, count // 4) if match[1] else 0
    return f"{count:g}", (max(count - slack, min(count, 1)), count + slack)
