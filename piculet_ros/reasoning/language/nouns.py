"""What people call the things that the specialists find."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from piculet_ros.reasoning.language.words import FILLER

PEOPLE = frozenset({"pedestrian", "rider"})
VEHICLES = frozenset({"car", "truck", "bus", "motorcycle"})
ROAD_USERS = PEOPLE | VEHICLES | {"bicycle", "train"}
LIGHT, LIMIT, STOP_SIGN = "traffic light", "speed limit", "stop sign"


@dataclass(frozen=True)
class Noun:
    name: str
    labels: frozenset[str]
    narrower: bool = False
    """A taxi is a car, but only the MLLM can tell whether a car is a taxi."""


@dataclass(frozen=True)
class Mention:
    noun: Noun
    start: int
    end: int
    plural: bool


_SYNONYMS = {
    "pedestrian": "ped, walker, passerby, passer by, passers by, passersby",
    "car": "automobile, auto, motorcar, motor car, passenger car, passenger vehicle",
    "truck": "lorry, hgv, goods vehicle, heavy goods vehicle",
    "bus": "coach, omnibus, busses",
    "bicycle": "bike, cycle, pushbike, push bike, pedal bike, pedal cycle",
    "motorcycle": "motorbike, moto, motor bike, motor cycle, moped, scooter",
    "train": "tram, streetcar",
    LIGHT: "traffic signal, stoplight, stop light, signal light, traffic lamp, signal head, "
    "traffic control signal, traffic control light, traffic signal light, light, signal",
    LIMIT: "speed limit sign, speed sign, limit sign, speed restriction sign",
    "fire hydrant": "hydrant",
    "airplane": "aeroplane, plane, aircraft",
    "couch": "sofa",
    "tv": "television",
    "cell phone": "phone, cellphone, mobile phone",
    "dining table": "table",
    "refrigerator": "fridge",
}
_OTHER_LABELS = (
    "rider, stop sign, face, boat, parking meter, bench, bird, cat, dog, horse, sheep, cow, "
    "elephant, bear, zebra, giraffe, backpack, umbrella, handbag, tie, suitcase, frisbee, skis, "
    "snowboard, sports ball, kite, baseball bat, baseball glove, skateboard, surfboard, "
    "tennis racket, bottle, wine glass, cup, fork, knife, spoon, bowl, banana, apple, sandwich, "
    "broccoli, carrot, hot dog, pizza, donut, cake, chair, potted plant, bed, toilet, laptop, "
    "mouse, remote, keyboard, microwave, oven, toaster, sink, book, clock, vase, scissors, "
    "teddy bear, hair drier, toothbrush"
)
_GROUPS = {
    "person": (PEOPLE, "human, human being, anyone, anybody, someone, somebody, folks, persons"),
    "vehicle": (VEHICLES, "motor vehicle"),
    "road user": (ROAD_USERS - {"rider"}, "traffic participant"),
    "two wheeler": (frozenset({"bicycle", "motorcycle"}), ""),
}
_KINDS = {
    PEOPLE: "man, woman, child, kid, boy, girl, lady, guy, adult, worker, officer, policeman",
    frozenset({"pedestrian"}): "jogger, runner",
    frozenset({"rider"}): "cyclist, bicyclist, biker, motorcyclist, bike rider",
    frozenset({"car"}): "taxi, cab, sedan, hatchback, suv, jeep, minivan, convertible",
    frozenset({"car", "truck"}): "van, pickup, pickup truck, ambulance",
    frozenset({"truck"}): "fire engine, semi, semi truck, tanker",
}
_PLURALS = {"person": "people", "child": "children", "knife": "knives", "mouse": "mice"}


def plural(name: str) -> str:
    if name in _PLURALS or name in ("sheep", "skis", "scissors"):
        return _PLURALS.get(name, name)
    if name.endswith("man") and name != "human":
        return name[:-3] + "men"
    if re.search("[^aeiou]y$", name):
        return name[:-1] + "ies"
    return name + ("es" if name.endswith(("s", "ch", "sh")) else "s")


def noun_for(label: str) -> Noun:
    return Noun(label, frozenset({label}))


def _spellings() -> Iterator[tuple[str, Noun]]:
    for label, others in (dict.fromkeys(_OTHER_LABELS.split(", "), "") | _SYNONYMS).items():
        yield from ((word, noun_for(label)) for word in (label, *others.split(", ")))
    for name, (labels, others) in _GROUPS.items():
        yield from ((word, Noun(name, labels)) for word in (name, *others.split(", ")))
    for labels, kinds in _KINDS.items():
        yield from ((word, Noun(word, labels, narrower=True)) for word in kinds.split(", "))


_SINGULAR = {word: noun for word, noun in _spellings() if word}
_NOUNS = {plural(word): noun for word, noun in _SINGULAR.items()} | _SINGULAR
VEHICLE = _NOUNS["vehicle"]
_MENTION = re.compile(rf"\b(?:{'|'.join(sorted(_NOUNS, key=len, reverse=True))})\b")

# A bus stop is no bus, a street light no traffic light, and our own car is not in view.
_MODIFIES = re.compile(
    r" (?:stop|lane|park|path|rack|station|shelter|route|track|wash|dealer(?:ship)?|zone|bridge"
    r"|walkway|island|sign|signal|light|pole|post|crosswalk"
    r"|crossing(?! +(?:the|in|at|from|my|our)))"
    r"s?\b"
)
_DETERMINER = re.compile(r"(?:\b(?:an?|any|the|this|that|whose|his|her|human|one|no)|'s) $")
_OURS = re.compile(r"\b(?:ego|my|our|your|own) $")
_OTHER_LAMP = re.compile(
    r"\b(?:street|brake|tail|head|rear|fog|hazard|turn|warning|city|neon|natural|bright|low|its"
    r"|their|with|of|enough|is it|flashing|emergency|sun|day|the use of) $"
)
_LIGHT_AS_ADJECTIVE = re.compile(r" (?:traffic|rain|snow|blue|gray|brown|colored|reflect\w*)\b")
# Not the narrower ones, nor those off the road, or an office would be an officer.
_LONG_NOUNS = ["traffic"] + [
    word
    for word, noun in _NOUNS.items()
    if len(word) > 6 and " " not in word and not noun.narrower and noun.labels <= ROAD_USERS
]


def find_mentions(text: str) -> list[Mention]:
    """The things named in normalised text, in order."""
    found = []
    for match in _MENTION.finditer(text):
        word, before, noun = match[0], text[: match.start()], _NOUNS[match[0]]
        is_plural = word not in _SINGULAR
        if word.rstrip("s") in ("light", "signal") and (
            _OTHER_LAMP.search(before)
            or _LIGHT_AS_ADJECTIVE.match(text, match.end())
            or re.search(r"\btraffic is $|s' $|(?:car|truck|bus|vehicle)'s $", before)
        ):
            continue
        definite = re.search(r"\bis (?:the|that|this) $", before)
        if not (is_plural or definite) and _MODIFIES.match(text, match.end()):
            continue
        if word == "face" and not _DETERMINER.search(before):
            continue
        if not (noun.labels <= VEHICLES and _OURS.search(before)):
            found.append(Mention(noun, *match.span(), is_plural))
    return found


def mend_spelling(text: str) -> str:
    """Put right a slip in a long noun, such as `pedestrain`."""

    def mend(match: re.Match[str]) -> str:
        word = match[0]
        if word in _NOUNS or word in FILLER:
            return word
        alike = [noun for noun in _LONG_NOUNS if noun[:2] == word[:2]]
        return next(iter(get_close_matches(word, alike, n=1, cutoff=0.85)), word)

    return re.sub(r"\b[a-z]{6,}\b", mend, text)
