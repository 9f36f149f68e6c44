"""Reading how many a question proposes, as in `are there at least three cars?`."""

from __future__ import annotations

import re
from collections.abc import Callable
from math import inf

from piculet_ros.reasoning.language.nouns import Mention
from piculet_ros.reasoning.language.words import LENGTH_UNIT, NUMBER, Reading, to_number

Span = tuple[float, float]
SOME: Span = (1, inf)
_Readings = dict[str, Callable[..., Span]]
"""From each wording to the counts that its numbers allow."""

_N = rf"({NUMBER})(?!\d|{LENGTH_UNIT})"
_OR_MORE, _OR_FEWER = "or more", "or (?:fewer|less)"
_BOUNDS: _Readings = {
    rf"between {_N} and {_N}": lambda one, other: (min(one, other), max(one, other)),
    rf"{_N}(?: or | to |-){_N}": lambda one, other: (min(one, other), max(one, other)),
    rf"(?:at least|not? (?:fewer|less) than|minimum of) {_N}|{_N} {_OR_MORE}": lambda n: (n, inf),
    rf"(?:at most|not? more than|maximum of|up to) {_N}|{_N} {_OR_FEWER}": lambda n: (0, n),
    rf"(?:(?:more|greater|higher) than|over|above) {_N}": lambda n: (n + 1, inf),
    rf"(?:(?:fewer|less|lower) than|under|below) {_N}": lambda n: (0, max(n - 1, 0)),
    r"several|multiple|a few|a couple(?: of)?": lambda: (2, inf),
}
# `A number 9 bus` and `a two door car` are not counted.
EXACT = rf"(?<!\ba )(?<!\ban )(?<!number )(?<!route )(?<!model ){_N}"
_AMOUNTS: _Readings = _BOUNDS | {
    r"(?:(?:the|this) (?:road|street|way|path) +)?(?:clear|free|empty|devoid) of"
    r"|(?:no|neither|without)(?= +(?:\w+ ){0,2}$)"
    r"|(?:(?<=there is )|(?<=there are ))not|not(?= see| a single)": lambda: (0, 0),
    r"even one": lambda: SOME,
    rf"(?:only )?(?<!\bthe ){EXACT}": lambda n: (n, n),
}


def last_bound(text: str) -> tuple[str, Span] | None:
    """The bound that the text ends with, such as `more than five `, and the counts it allows."""
    for pattern, span in _BOUNDS.items():
        if match := re.search(rf"\b(?:{pattern}) $", text):
            return match[0].strip(), span(*_numbers(match))
    return None


def take_amount(words: Reading, mention: Mention) -> Span:
    """The counts of the thing mentioned that make the answer yes."""
    before, after = Reading(words.rest[: mention.start]), Reading(words.rest[mention.end :])
    low, high = SOME
    for pattern, span in _AMOUNTS.items():
        if match := before.take(pattern):
            low, high = span(*_numbers(match))
            break
    if low == high and after.take(_OR_MORE):
        high = inf
    elif low == high and after.take(_OR_FEWER):
        low = 0
    elif (low, high) == SOME and after.take(r"absent(?= +from|\W*$)"):
        low = high = 0
    words.rest = before.rest + words.rest[mention.start : mention.end] + after.rest
    return low, high


def _numbers(match: re.Match[str]) -> list[float]:
    return [to_number(number) for number in match.groups() if number]
