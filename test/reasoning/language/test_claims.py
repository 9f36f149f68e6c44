from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from piculet_ros.reasoning.language.claims import read_claims, split_sentences
from piculet_ros.reasoning.language.query import Form
from piculet_ros.reasoning.language.short import declines, short_answer

SOME = (1, inf)


@pytest.mark.parametrize(
    ("sentence", "claims"),
    [
        ("", []),
        ("The sky is blue.", []),
        ("There is a bus stop beside our car.", []),
        ("There are three", []),
        ("A man is reading a newspaper.", [("existence", "man", SOME)]),
        ("The road is not empty.", []),
        ("The speed limit is not 50.", []),
        ("The speed limit is one hundred km/h.", [("text", "speed limit 100", SOME)]),
        ("The light isn't red.", [("existence", "no red light", (0, 0))]),
        ("The light turned from red to green.", [("light_state", "green light", SOME)]),
        ("There are more than five cars.", [("count", "more than five cars", (6, inf))]),
        ("There are 3-4 cars.", [("count", "3-4 cars", (3, 4))]),
        ("Cars: 3", [("count", "3 cars", (3, 3))]),
        ("The number 9 bus has left the stop.", [("existence", "bus", SOME)]),
        ("A car is parked, with trees on the left.", [("existence", "car", SOME)]),
        ("A truck is 12 m long.", [("existence", "truck", SOME)]),
        ("A bus is waiting.", [("existence", "bus", SOME)]),
        ("There are three cars on the left.", [("count", "3 cars, left", (3, 3))]),
        ("One car is parked.", [("count", "1 car", SOME)]),
        ("On the right, there is a truck.", [("position", "truck, right", SOME)]),
        ("The traffic light is green.", [("light_state", "green traffic light", SOME)]),
        ("The speed limit is 65 mph.", [("text", "speed limit 65", SOME)]),
        ('A sign reads "BUS AHEAD".', [("text", 'the text "BUS AHEAD"', SOME)]),
        (
            "No pedestrians or trucks are visible, but a bus is.",
            [
                ("existence", "no pedestrians", (0, 0)),
                ("existence", "no trucks", (0, 0)),
                ("existence", "bus", SOME),
            ],
        ),
        (
            "A truck is 20 m away.",
            [("existence", "truck", SOME), ("distance", "truck at 14 to 26 m", SOME)],
        ),
    ],
)
def test_claims(sentence, claims):
    assert [(c.kind.value, c.query.text, c.query.how_many) for c in read_claims(sentence)] == claims


def test_sentences_do_not_end_inside_numbers_or_quotations():
    text = 'A car is 2.5 m away. It says "STOP. NOW" there!\n1. **Cars**: two\n- a bus'
    assert split_sentences(text) == [
        "A car is 2.5 m away.",
        'It says "STOP. NOW" there!',
        "Cars: two",
        "a bus",
    ]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.integers(2, 99),
    st.sampled_from(["cars", "buses", "pedestrians", "traffic lights"]),
    st.sampled_from(["left", "right"]),
    st.text(alphabet="xyz0 ,-%", max_size=12),
)
def test_a_count_is_found_whatever_follows(number, noun, side, noise):
    claim = read_claims(f"I can see {number} {noun} on the {side} {noise}.")[0].query
    assert (claim.how_many, claim.subject.places) == ((number, number), {side})


NOUNS = {"cars": "car", "buses": "bus", "lorries": "truck", "people": "person"}
DENIALS = (
    "there are no {}",
    "there aren't any {}",
    "I couldn't find any {}",
    "the image doesn't include {}",
    "the street lacks {}",
    "{} cannot be seen",
    "{} are nowhere in sight",
)
SAYINGS = [
    *((words, (0, 0)) for words in DENIALS),
    ("there are {}", SOME),
    ("some {} are waiting", SOME),
    ("three {} are waiting", (3, 3)),
    ("there are at least 4 {}", (4, inf)),
    ("there are no more than two {}", (0, 2)),
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(SAYINGS), st.sampled_from(sorted(NOUNS))), max_size=4),
    st.sampled_from([". ", "; ", ", but ", ", and ", "\n- "]),
    st.sampled_from([str, str.upper]),
)
def test_each_clause_gives_its_own_claim_whatever_its_neighbours_say(clauses, joint, case):
    text = case(joint.join(words.format(noun) for (words, _), noun in clauses))
    queries = [claim.query for each in split_sentences(text) for claim in read_claims(each)]
    assert [(query.subject.noun.name, query.how_many) for query in queries] == [
        (NOUNS[noun], span) for (_, span), noun in clauses
    ]


@pytest.mark.parametrize(
    ("reply", "form", "short"),
    [
        ("", Form.YES_NO, None),
        ("Yes.", Form.YES_NO, "yes"),
        ("There is no bus.", Form.YES_NO, "no"),
        ("I can't tell.", Form.YES_NO, None),
        ("Two.", Form.NUMBER, "2"),
        ("There are twenty-one cars.", Form.NUMBER, "21"),
        ("There are no cars.", Form.NUMBER, "0"),
        ("65 mph", Form.NUMBER, "65"),
        ("It is on the Left.", Form.SIDE, "left"),
        ("Amber.", Form.COLOUR, "yellow"),
        ("Yes, a street.", Form.OPEN, None),
    ],
)
def test_short_answers(reply, form, short):
    assert short_answer(reply, form) == short


def test_only_an_opening_refusal_declines():
    assert declines("I can\u2019t tell.")
    assert not declines("A bus is ahead. I cannot tell its route.")
