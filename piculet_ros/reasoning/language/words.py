"""Numbers, colours and the words that carry no meaning of their own in a question."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping

NUMBER_WORDS = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty
    """.split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_VALUES = {word: n for n, word in enumerate(NUMBER_WORDS)} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS)
}
_UNDER_100 = (
    rf"(?:(?:{'|'.join(_TENS)})[ -](?:{'|'.join(NUMBER_WORDS[1:10])})|{'|'.join(_VALUES)})\b"
)
NUMBER = (
    rf"(?:\d{{1,9}}(?:\.\d+)?|(?:a|one) (?:dozen\b|hundred\b(?: (?:and )?{_UNDER_100})?)"
    rf"|{_UNDER_100})"
)
LENGTH_UNIT = r" ?(?:m|met(?:er|re)s?|ft|feet|foot|yds?|yards?)\b"

LIGHT_COLOURS = ("red", "yellow", "green")
LIGHT_COLOUR = "(?:red|yellow|green)"
COLOURS = (*LIGHT_COLOURS, "white", "black", "silver", "gray", "blue", "orange", "brown")

PICTURE = (
    r"(?:image|picture|pic|photo(?:graph)?|frame|snapshot|shot|still|footage|screen|feed|capture)"
)

# Any word of a question that is neither here nor understood is a qualifier for the MLLM to judge.
# So a word missing from this list costs time, while a word wrongly in it loses meaning.
FILLER = frozenset(
    """
    a an the this that these those it its there here they them any some one ones such kind sort type
    is are am be been being do does did can could would will may might shall have has had got get i
    me my we us our you your s of in on at to from by for with within inside into as so and or if
    whether what which how please kindly tell say know let give report state confirm check verify
    determine identify indicate provide answer question wonder wondering want need like think
    believe curious quickly hey hi hello ok okay piculet thanks thank just also too really actually
    exactly precisely currently current presently now today moment time present presence exist
    exists existence see sees seen seeing spot spots spotted notice noticed noticeable detect
    detects detected detectable find finds found observe observed observable discern perceive
    recognize recognise make out catch glimpse pick picked up look looking able happen happens
    chance visible visibly view viewable sight show shows shown showing appear appears appearing
    apparent contain contains contained include includes included feature features featured depict
    depicts depicted display displays displayed pictured captures captured capturing caught recorded
    located situated positioned placed sit sits lie lies anywhere somewhere around about nearby
    surroundings vicinity area part scene image picture pic photo photograph frame snapshot shot
    footage screen feed capture video camera cameras cam dashcam dash field given provided attached
    windshield windscreen through based according true case correct possible possibly instance
    instances example evidence even single total altogether overall separate distinct individual
    different yes involve involves hold holds expect should occupy occupies identified identifiable
    scan scanning examine inspect study analyze analyse review consider judging locate search
    carefully closely roughly approximately estimate guess reckon suppose sure certain needs
    information actual clearly glance immediately entire whole recording observation onboard
    environment sighted witness encounter was were maybe perhaps probably surely definitely likely
    made counted among amongst clip stream pls plz thx atm yet either scenario situation detector
    picking lol output
    """.split()
)

_RESPELT = {
    r"\bcan'?t\b|\bcannot\b": "can not",
    r"\bwon't\b": "will not",
    r"n't\b": " not",
    r"\b(what|there|it|that|where|who|here|how)'s\b|\b(what|there)s\b": r"\1\2 is",
    r"'re\b": " are",
    r"'m\b": " am",
    r"'d\b": " would",
    r"'ve\b": " have",
    r"\bcolour": "color",
    r"\bgrey\b": "gray",
    r"\bamber\b": "yellow",
    r"\bcentre\b": "center",
    r"\bno(?:body|[ -]one)\b(?![ -]way)": "no person",
    r"(?<=\w)-(?=[a-z])": " ",
    r"\s+": " ",
}


def normalise(text: str) -> str:
    """Lower case, with one spelling of each word and no contractions."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    return respell(text, _RESPELT).strip()


def respell(text: str, spellings: Mapping[str, str]) -> str:
    for pattern, spelling in spellings.items():
        text = re.sub(pattern, spelling, text)
    return text


def to_number(text: str) -> float:
    """The value of a match of NUMBER."""
    if text[0].isdigit():
        return float(text)
    text = re.sub(r"^\w+ (?=dozen|hundred)", "", text)
    values = _VALUES | {"dozen": 12, "hundred": 100, "and": 0}
    return sum(values[word] for word in re.split("[ -]", text))


def content_words(text: str, also_filler: str = "") -> list[str]:
    filler = FILLER.union(also_filler.split())
    return [word for word in re.findall(r"\w+", text) if word not in filler]


class Reading:
    """A text from which each part is struck out as it is understood. Offsets never move."""

    def __init__(self, text: str) -> None:
        self.rest = text

    def find(self, pattern: str) -> re.Match[str] | None:
        return re.search(rf"\b(?:{pattern})\b", self.rest)

    def take(self, pattern: str) -> re.Match[str] | None:
        """Strike out every match, and return the first."""
        first = match = self.find(pattern)
        while match:
            self.strike(*match.span())
            match = self.find(pattern)
        return first

    def strike(self, start: int, end: int) -> None:
        self.rest = self.rest[:start] + " " * (end - start) + self.rest[end:]
