from dataclasses import replace
from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from piculet_ros.errors import InputError
from piculet_ros.reasoning.language.query import Form, Topic
from piculet_ros.reasoning.language.questions import read_question

COVERED = {
    (Topic.EXISTENCE, "bus"): [
        "Is there a bus in the image?",
        "Can you see any buses?",
        "any coaches?",
        "Looking at the road ahead, can the driver see a bus?",
        "Scan the image: is one of the objects a bus?",
        "Isn't there a bus?",
        "Yes or no: does this picture contain a bus?",
        "I'd like to know if there's a bus in the frame.",
        "Is there at least one bus here? Please answer yes or no.",
        "Excuse me, would you mind telling me if there is a bus? Thanks in advance!",
        "My friend wants to know whether there's a bus",
        "dont u see a bus",
        "There's a bus, isn't there?",
        "Am I right that there's a bus?",
        "Q: BUS ANYWHERE NEAR ME?? (y/n) Keep it short.",
    ],
    (Topic.EXISTENCE, "pedestrian"): [
        "Is anyone on foot in this scene?",
        "Are there people walking around?",
        "Would you say there is a pedestrain in this photo?",
    ],
    (Topic.EXISTENCE, "traffic light"): ["Tell me whether a traffic signal is visible."],
    (Topic.COUNT, "truck"): [
        "How many trucks are in the image?",
        "Count the lorries.",
        "What's the number of trucks you can see?",
        "Truck count?",
        "# of trucks",
        "how mnay lorries r there",
    ],
    (Topic.SIDE, "car"): [
        "Is the car on the left or on the right?",
        "Which side is the car on?",
        "Left or right: where is the car?",
        "Does the car appear on the left-hand side or the right-hand side?",
    ],
    (Topic.DISTANCE, "car"): [
        "How far is the nearest car?",
        "How far am I from the car?",
        "car distance",
    ],
    (Topic.PLACE, "truck"): ["wheres the truck", "Where is the truck in relation to my car?"],
    (Topic.EXISTENCE, "car or bus"): ["Is there a car or a bus?", "Any cars and/or buses?"],
    (Topic.LIGHT, "traffic light"): [
        "What colour is the traffic light?",
        "What is the signal showing?",
        "light colour?",
        "The light's green, isn't it?",
        "Is the light red or green?",
        "Red, amber or green: what does the stoplight show?",
    ],
    (Topic.LIMIT, "speed limit"): [
        "What is the speed limit?",
        "How fast am I allowed to drive here?",
        "What speed limit is posted?",
        "Read the speed limit sign.",
        "Are we in a 30 zone?",
    ],
}


@pytest.mark.parametrize(
    ("question", "topic", "noun"), [(q, *key) for key, qs in COVERED.items() for q in qs]
)
def test_ordinary_wordings_are_covered_by_the_facts(question, topic, noun):
    query = read_question(question)
    assert (query.topic, query.subject.noun.name, query.subject.test) == (topic, noun, "")


@pytest.mark.parametrize(
    ("question", "kept"),
    [
        ("Is there a car on fire?", "on fire"),
        ("Is there a red car on the left?", "red car"),
        ("Is there a pedestrian on the pavement?", "on the pavement"),
        ("Is there a pedestrian on the road?", "on the road"),
        ("How many parked cars are on my right?", "parked"),
        ("How many cars are red?", "red"),
        ("Is the car turning left?", "turning left"),
        ("Is there a taxi?", "taxi"),
        ("Is there a car that is not white?", "not white"),
        ("Which side is the blue truck on?", "blue"),
        ("Is there a zorbulous bus?", "zorbulous"),
        ("Is the traffic light on?", "light on"),
        ("Is the pedestrian okay?", "okay"),
        ("Is anyone looking at us?", "looking at us"),
        ("Is there a person with a camera?", "with a camera"),
        ("Is there a pedestrian in the street?", "in the street"),
        ("Does anyone need help?", "help"),
        ("I need wheelchair access, is there a bus?", "wheelchair"),
        ("Is there a number 9 bus?", "number 9"),
        ("Has the bus left?", "left"),
    ],
)
def test_a_qualifier_is_never_dropped(question, kept):
    assert kept in read_question(question).subject.test


@pytest.mark.parametrize(
    ("question", "topic", "form"),
    [
        ("Is there a bus stop?", Topic.OTHER, Form.YES_NO),
        ("Is there a pedestrian crossing?", Topic.OTHER, Form.YES_NO),
        ("Are the street lights on?", Topic.OTHER, Form.YES_NO),
        ("Are all the cars parked?", Topic.OTHER, Form.YES_NO),
        ("How many lanes are there?", Topic.OTHER, Form.NUMBER),
        ("How many wheels does the bus have?", Topic.DETAIL, Form.NUMBER),
        ("What is the number of the bus?", Topic.DETAIL, Form.OPEN),
        ("What colour is the truck?", Topic.DETAIL, Form.COLOUR),
        ("Is it day or night?", Topic.OTHER, Form.OPEN),
        ("Can you describe the scene?", Topic.DESCRIPTION, Form.OPEN),
        ("Is it safe to turn left?", Topic.ADVICE, Form.OPEN),
        ("What does the sign say?", Topic.TEXT, Form.OPEN),
        ("Are there more cars than trucks?", Topic.MORE, Form.YES_NO),
        ("Is there an office nearby?", Topic.OTHER, Form.YES_NO),
        ("Is there a bus that is not on the left?", Topic.OTHER, Form.YES_NO),
        ("Is there a traffic light that is not red?", Topic.OTHER, Form.YES_NO),
        ("Is there a car on the left and a bus on the right?", Topic.OTHER, Form.YES_NO),
        ("How many cars and how many trucks?", Topic.DESCRIPTION, Form.OPEN),
        ("Am I good to go?", Topic.ADVICE, Form.OPEN),
        ("Could I nip past the bus?", Topic.ADVICE, Form.OPEN),
        ("Is there room to overtake the truck?", Topic.ADVICE, Form.OPEN),
        ("Is the left lane clear?", Topic.ADVICE, Form.OPEN),
    ],
)
def test_a_keyword_alone_does_not_decide_the_topic(question, topic, form):
    query = read_question(question)
    assert (query.topic, query.form) == (topic, form)


@pytest.mark.parametrize(
    ("question", "how_many"),
    [
        ("Is the road clear of pedestrians?", (0, 0)),
        ("Are there at least three cars?", (3, inf)),
        ("Are there more than 2 cars?", (3, inf)),
        ("Are there two people in the image?", (2, 2)),
        ("3+ cars?", (3, inf)),
        ("Are there three cars or more?", (3, inf)),
        ("Are there no more than two cars?", (0, 2)),
        ("Are there between 2 and 4 cars?", (2, 4)),
        ("Is the number of cars greater than 2?", (3, inf)),
        ("So there aren't any buses?", (0, 0)),
        ("Is nobody around?", (0, 0)),
        ("Within 10 m, is there anyone?", (1, inf)),
    ],
)
def test_numbers_and_denials(question, how_many):
    query = read_question(question)
    assert (query.topic, query.how_many, query.subject.test) == (Topic.EXISTENCE, how_many, "")


@pytest.mark.parametrize(
    ("words", "range_m"),
    [
        ("< 20 m", (0, 20)),
        ("no more than twenty metres away", (0, 20)),
        ("inside a 20-metre radius", (0, 20)),
        ("within 100 feet", (0, 30.48)),
        ("between 5 and 10 m away", (5, 10)),
        ("at least 50 m away", (50, inf)),
    ],
)
def test_ranges(words, range_m):
    subject = read_question(f"Any cars {words}?").subject
    assert subject.range_m == pytest.approx(range_m) and not subject.test


def test_places_and_ranges():
    subject = read_question("Right now, any buses or trucks on my left within 20 metres?").subject
    assert subject.noun.labels == {"bus", "truck"}
    assert (subject.places, subject.range_m, subject.test) == ({"left"}, (0, 20), "")


@pytest.mark.parametrize("question", ["", " \n", "car " * 1000])
def test_an_empty_or_endless_question_is_refused(question):
    with pytest.raises(InputError, match="question"):
        read_question(question)


BEFORE = st.sampled_from(["", "Hi! ", "sorry to bother you, ", "Q: ", "um, ", "Quick question - "])
AFTER = st.sampled_from(["", "?", " ?!", "? Thanks!", " pls", "? Be brief.", ", mate?"])
CASES = st.sampled_from([str, str.upper, str.lower, str.title])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    BEFORE,
    st.sampled_from(["Is there a bus on my left", "How many cars are there", "Where is the truck"]),
    AFTER,
    CASES,
)
def test_manners_and_case_change_nothing(before, question, after, case):
    plain, dressed = read_question(question), read_question(case(before + question + after))
    assert replace(dressed, text=question) == plain


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    BEFORE,
    st.sampled_from(
        ["Is there a {} car", "How many cars are {}", "Any bus in the {}", "{}: how far is the car"]
    ),
    st.text("bcdfgkpvz", min_size=3, max_size=8),
    AFTER,
)
def test_an_unknown_word_is_never_dropped(before, question, word, after):
    assert word in read_question(before + question.format(word) + after).subject.test
