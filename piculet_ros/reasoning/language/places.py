"""Reading where a phrase puts an object."""

from __future__ import annotations

from math import inf

from piculet_ros.reasoning.language.words import LENGTH_UNIT, NUMBER, Reading, to_number

US = r"(?:us|me|you|(?:the ego|my|our|your) (?:ego |own )?(?:car|vehicle))"
_US = rf"(?:{US}|the (?:car|vehicle))"
_OWNER = rf"(?: of (?:{_US}|(?:the|this) (?:road|street)(?! \w)))?"
_LEAD = r"(?:(?:off |over )?(?:on|to|at|in|from|towards?) )?(?:(?:the|my|our|your) )?"


def side_pattern(side: str) -> str:
    return rf"{_LEAD}(?:far )?{side}(?: hand)?(?: (?:side|half|part|edge))?{_OWNER}"


_PLACES = {
    "middle": rf"(?:straight|directly|dead) (?:ahead|in front){_OWNER}|{_LEAD}(?:middle|center)"
    r"(?! of the (?:road|street|lane|intersection))",
    "ahead": rf"(?:up |f[au]rther (?:up )?)?ahead{_OWNER}|{_LEAD}front{_OWNER}(?! of)|forwards?"
    r"|coming up|upcoming|(?:f[au]rther )?up the (?:road|street)",
    "behind": rf"behind {_US}|behind(?= *[?.,]| *$)|{_LEAD}(?:rear|back){_OWNER}(?! of)",
    "left": side_pattern("left"),
    "right": side_pattern("right"),
}
# In these, left and right name a movement or a lane, or are no direction at all.
_NOT_A_PLACE = (
    r"(?:turn(?:s|ing)?|mov(?:es?|ing)|go(?:es|ing)?|head(?:s|ing)|facing|signal+ing|indicating) "
    r"(?:to the )?(?:left|right|forwards?)|(?:left|right)(?: hand)? (?:turn|lane|arrow|indicator)s?"
    r"|(?:has|had)(?: +\w+){0,2} +left(?= the "
    r"|(?<!the left)(?<!my left)(?<!our left)(?<!on left)\W*$)"
    r"|right of way|(?:middle|center) lanes?|(?:front|rear|back) (?:doors?|seats?|wheels?|windows?)"
    r"|(?:mov(?:es?|ing)|go(?:es|ing)?|roll(?:s|ing)?|look(?:s|ing)(?<!^looking)) back"
)


def take_places(reading: Reading) -> frozenset[str]:
    reading.take(r"right (?=now|here|there|ahead|behind|in front|away)|all right")
    hidden = Reading(reading.rest)
    hidden.take(_NOT_A_PLACE)
    places = set()
    for place, pattern in _PLACES.items():
        while match := hidden.find(pattern):
            places.add(place)
            hidden.strike(*match.span())
            reading.strike(*match.span())
    return frozenset(places)


def possible(places: frozenset[str]) -> frozenset[str]:
    """`On the left and the right` names no one place."""
    return frozenset() if {"left", "right"} <= places or {"ahead", "behind"} <= places else places


def take_range(reading: Reading) -> tuple[float, float] | None:
    """The span of distances that a phrase such as `within 20 m` allows."""
    length = rf"({NUMBER})({LENGTH_UNIT})"
    end = rf"(?: (?:radius|range))?(?: away)?(?: (?:of|from) {_US})?"
    if match := reading.take(rf"between ({NUMBER})(?:{LENGTH_UNIT})? and {length}{end}"):
        near, far = sorted(_metres(number, match[3]) for number in match.group(1, 2))
        return near, far
    within = (
        r"(?:within|inside)(?: a)?(?: (?:distance|range|radius) of)?|(?:with)?in the next|under"
        r"|not? (?:more|f[au]rther) than|(?<!no )(?<!not )(?:closer|nearer|less) than|at most|up to"
    )
    if match := reading.take(rf"(?:{within}) {length}{end}") or reading.take(
        rf"{length} or (?:less|closer|nearer){end}"
    ):
        return 0.0, _metres(*match.groups())
    beyond = r"beyond|over|at least|(?:f[au]rther|more|not? (?:closer|nearer|less))(?: away)? than"
    if match := reading.take(rf"(?:{beyond}) {length}{end}") or reading.take(
        rf"{length} or (?:more|f[au]rther){end}"
    ):
        return _metres(*match.groups()), inf
    if match := reading.take(rf"(?:(?:about|around|roughly|approximately|at) )?{length}{end}"):
        metres = _metres(*match.groups())
        return 0.75 * metres - 0.5, 1.25 * metres + 0.5
    return None


def _metres(number: str, unit: str) -> float:
    return to_number(number) * {"m": 1, "f": 0.3048, "y": 0.9144}[unit.strip()[0]]
