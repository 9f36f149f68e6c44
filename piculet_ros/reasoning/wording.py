"""Beliefs put into words, with their places and their doubt."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from piculet_ros.reasoning.beliefs import Belief, likely
from piculet_ros.reasoning.language.nouns import LIGHT, LIMIT, ROAD_USERS, plural
from piculet_ros.reasoning.language.query import Subject

SURE = 0.75
"""Anything less likely is worded with `probably`."""

_PLACE_WORDS = {
    "middle": "straight ahead",
    "ahead": "ahead",
    "behind": "behind",
    "left": "on the left",
    "right": "on the right",
}


def counted(number: int, name: str) -> str:
    if number == 1:
        return f"{'an' if name[0] in 'aeiou' else 'a'} {name}"
    head, _, tail = name.partition(" that is ")
    names = " or ".join(map(plural, head.split(" or ")))
    return f"{number or 'no'} {names}{' that are ' * bool(tail)}{tail}"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def sentence(text: str) -> str:
    return text[0].upper() + text[1:] + "."


def where_sought(subject: Subject) -> str:
    """How the subject narrows its noun, ready to follow it."""
    parts = [words for place, words in _PLACE_WORDS.items() if place in subject.places]
    if subject.beside:
        parts.append(f"to the {subject.beside[0]} of the {subject.beside[1].name}")
    if subject.range_m:
        low, high = subject.range_m
        near, far = (
            f"beyond {round(low, 1):g} m" * (low > 0),
            f"within {round(high, 1):g} m" * (high < float("inf")),
        )
        parts.append(listed([part for part in (near, far) if part]))
    return " ".join(parts) or "in view"


def sought(subject: Subject, number: int) -> str:
    """Such as `2 red cars on the left`."""
    name = f"{subject.state or ''} {subject.noun.name}".strip()
    head, found, tail = (subject.qualified or name).partition(subject.noun.name)
    phrase = counted(number, head + found) + (
        tail if number == 1 else tail.replace(" is ", " are ")
    )
    return f"{phrase} {where_sought(subject)}"


def place(belief: Belief, in_picture: bool = False) -> str:
    places = belief.places(in_picture)
    side = next((_PLACE_WORDS[side] for side in ("left", "right") if side in places), "")
    return f"behind {side}".strip() if "behind" in places else side or "ahead"


def whereabouts(belief: Belief, in_picture: bool = False) -> str:
    distance = belief.object.distance_m
    return place(belief, in_picture) + (f" at about {distance:.0f} m" if distance else "")


def spread(beliefs: Sequence[Belief]) -> str:
    """Such as `2 on the left and 1 ahead`."""
    return listed([f"{n} {where}" for where, n in Counter(map(place, beliefs)).items()])


def name(belief: Belief) -> str:
    seen = belief.object
    if seen.label == LIGHT and seen.state not in (None, "unknown"):
        return f"{seen.state} {LIGHT}"
    if seen.label == LIMIT and seen.text:
        return f"{seen.text} {seen.unit} speed limit sign"
    return f"face recognised as {seen.name}" if seen.name else seen.label


def inventory(beliefs: Sequence[Belief]) -> list[str]:
    return list(grouped(beliefs))


def grouped(beliefs: Sequence[Belief]) -> dict[str, list[Belief]]:
    """One phrase for each kind of thing that is likely there, the people first."""
    groups: dict[str, list[Belief]] = {}
    for belief in sorted(likely(beliefs), key=lambda b: (_rank(b.object.label), b.nearness())):
        groups.setdefault(name(belief), []).append(belief)
    phrases = {}
    for kind, group in groups.items():
        doubt = "probably " * (max(belief.probability for belief in group) < SURE)
        same_place = len(set(map(place, group))) == 1
        where = place(group[0]) if same_place else f"({spread(group)})"
        distance = group[0].object.distance_m
        how_far = (
            f" {'at' if len(group) == 1 else 'from'} about {distance:.0f} m" if distance else ""
        )
        phrases[f"{doubt}{counted(len(group), kind)} {where}{how_far}"] = group
    return phrases


def _rank(label: str) -> int:
    order = ("pedestrian", "rider", LIGHT, "stop sign", LIMIT)
    return order.index(label) if label in order else len(order) + (label not in ROAD_USERS)
