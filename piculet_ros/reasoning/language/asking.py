"""From how someone asks to what they ask: shorthand is spelt out, and asides are struck out."""

from __future__ import annotations

import re

from piculet_ros.reasoning.language import cues
from piculet_ros.reasoning.language.nouns import find_mentions, mend_spelling
from piculet_ros.reasoning.language.words import (
    NUMBER,
    Reading,
    content_words,
    normalise,
    respell,
)

_SHORTHAND = {
    r"\b(is|are|was|do|does|did|has|have|could|would|should)nt\b": r"\1 not",
    r"\b(where|how|that)s\b": r"\1 is",
    r"\bim\b": "i am",
    r"\bl ?(?:or|/) ?r\b": "left or right",
    r"\by ?(?:or|/) ?n\b": "yes or no",
    r"\b(?:u|ya)\b": "you",
    r"\br\b": "are",
    r"\blhs\b": "left",
    r"\brhs\b": "right",
    r"\bther\b": "there",
    r"\bppl\b": "people",
    r"\bdist\b": "distance",
    r"\b(in|how|speed|traffic)(front|many|far|limits?|lights?)\b": r"\1 \2",
    r"#(?= ?[a-z])|^no\.?(?= of )|^total(?= \w+s\W*$)|\bnum\b\.?|\bhead ?count\b": "number ",
    r"\bhow much(?= \w+s\b)": "how many",
    r"\band ?/ ?or\b": "or",
    r"&|\bas well as\b": " and ",
    r"<= ?(?=\d)": " at most ",
    r">= ?(?=\d)": " at least ",
    r"< ?(?=\d)": " less than ",
    r"> ?(?=\d)": " more than ",
    r"(?<=\d)\+": " or more",
    r"(?:(?<=light )|(?<=lights ))orange\b|\borange(?= (?:traffic )?light)": "yellow",
    r"\b(left|right)(hand|side)\b": r"\1 \2",
    r"\bd'you\b": "do you",
    r"\bwhere abouts\b": "where",
    r"^(?:do|does) (.+) outnumber\b": r"are there more \1 than",
    r"(?<=\w)\(s\)": "s",
    rf"\bis the number of ([\w ]+?) ((?:\w+ than |at \w+st |over |under )?{NUMBER})(?=\W*$)": (
        r"are there \2 \1"
    ),
    r"\b(?:i|we) count\b": "there are",
    r"\s+": " ",
}
_KEYWORDS = "the there many what where which left right light color limit speed truck image".split()
_SWAPPED = {
    word[:at] + word[at + 1] + word[at] + word[at + 2 :]: word
    for word in _KEYWORDS
    for at in range(1, len(word) - 1)
} | {"three": "three"}
"""Each with two neighbouring letters typed in the wrong order."""
_TAG = re.compile(
    r"(?<=[,.] )(?:right|correct|yes|no|true|yeah)(?=\?|$)"
    r"|\b(?:am i|is (?:that|this)) (?:not )?(?:right|correct|so|true)\b(?= that|\W*$)"
    r"|(?<!^)(?:(?<=[,.] )|(?=\w+ not ))(?:is|are|do|does|did|can|has)(?: not)? "
    r"(?:there|it|they|you|i|we)(?=\W*$)"
)
"""What turns a statement into a question, as in `there is a bus, isn't there?`."""
_OPENING = r"if|whether|(?:is|are) there|there (?:is|are)|how (?:many|far)|where|what|which"
_PART = re.compile(r"(?:[^.,;:!?()\u2013\u2014-]|(?<=\d)[.-](?=\d))+")
_CHAT = """
    excuse pardon hiya heya howdy greetings sorry bother bothering trouble disturb interrupt
    apologies mind telling letting checking confirming good morning afternoon evening dear sir madam
    mate buddy dude friend bro assistant bot ai system model detector yo um uh er erm hmm well oh ah
    ugh oi alright anyway btw but then again first next last more another thing q help advance much
    lot very appreciate appreciated grateful kind enough love great nice cheers ta regards ask
    asking asked wondered trying figure work point double remind inform advise enumerate indulge
    fairly pretty quite almost thought swear bet assume presume take saw seem seems seemed
    apparently obviously honestly honest frankly seriously curiosity interest interested record
    opinion best quick urgent urgently asap important simple silly come go let listen wait hang ever
    test idea forgot forget remember
"""
"""Words with no bearing on a question when they lead up to it, or stand apart from it."""
_APART = "not no keep short explanation explain nothing else only hurry fast rough ballpark fine"


def read_wording(question: str) -> tuple[Reading, bool]:
    """The question less its asides, and whether it asks for a yes or a no."""
    text = re.sub(r"\w+", lambda word: _SWAPPED.get(word[0], word[0]), normalise(question))
    words = Reading(mend_spelling(respell(text, _SHORTHAND).strip()))
    words.take(cues.HOW_TO_ANSWER)
    words.take(cues.VIEWPOINT)
    if tag := _TAG.search(words.rest):
        words.strike(*tag.span())
    # `Isn't there a bus?` asks whether there is one.
    words.take(r"(?:(?<=\bis )|(?<=\bare ))(?<!there is )not(?= there| th(?:e|at|is) | an? \w+ \w)")
    words.take(r"(?:(?<=\bdo )|(?<=\bcan ))not(?= you| we)|(?<=can you )not|(?<=do you )not")
    whether = bool(tag or re.search(cues.ASKS_WHETHER, words.rest))
    if mentions := find_mentions(words.rest):
        _strike_asides(words, mentions[0].start)
    elif limit := words.find(cues.LIMIT):
        _strike_asides(words, limit.start())
    whether = whether or bool(re.search(cues.ASKS_WHETHER, words.rest))
    return words, whether and not words.find(cues.WH)


def _strike_asides(words: Reading, subject_at: int) -> None:
    for part in _PART.finditer(words.rest):
        if part.start() <= subject_at < part.end():
            _strike_lead(words, part.start(), subject_at)
        elif _is_aside(part[0]):
            words.strike(*part.span())


def _strike_lead(words: Reading, start: int, subject_at: int) -> None:
    """The words that lead up to the question, in the same breath."""
    lead = words.rest[start:subject_at]
    if (opening := re.search(rf"\b(?:{_OPENING})\b", lead)) and _is_personal(
        lead[: opening.start()]
    ):
        words.strike(start, start + opening.start())
    last = re.match(rf".*\b(?=(?:{_OPENING}|an?|any|the)\b)", lead)
    for word in re.finditer(r"\w+", last[0] if last else ""):
        if word[0] in _CHAT.split():
            words.strike(start + word.start(), start + word.end())


def _is_aside(part: str) -> bool:
    # `The light, what is it showing?` comes back to its subject.
    if find_mentions(part) or re.search(r"\b(?:is|are|does|do) (?:it|they)\b", part):
        return False
    return not content_words(part, f"{_CHAT} {_APART}")


def _is_personal(part: str) -> bool:
    """As in `my friend wants to know` whether: it names no place or thing that could narrow."""
    words = Reading(part)
    narrows = (
        r"the|that|those|these|ones?|only|just|not|mean|on|in|at|near|by|under|along|across|about"
        rf"|left|right|ahead|behind|front|lane|{cues.EXCLUSION}|{cues.WH}|{cues.ADVICE}"
        rf"|{cues.GO_AHEAD}"
    )
    return bool(words.find("i|me|my|we|you") and not words.find(narrows))
