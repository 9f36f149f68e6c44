from hypothesis import given, settings
from hypothesis import strategies as st

from piculet_ros.reasoning.language.claims import read_claims, split_sentences
from piculet_ros.reasoning.language.questions import read_question

WORDS = """is are there a the no not two 3 50 many how what which car cars bus light lights red
green left right of on or and than more speed limit sign says " ' , . ? ( within 10m nearest
pedestrian behind my empty road colour far ß İ 🚗 at least between fewer hundred dozen feet
isn't if i can go # & < + - : nobody number""".split()
TEXTS = st.lists(st.sampled_from(WORDS), min_size=1, max_size=12).map(" ".join) | st.text(
    min_size=1
)


@settings(max_examples=1500, derandomize=True, deadline=None)
@given(TEXTS.filter(str.strip))
def test_any_text_is_read_as_a_question_and_as_claims(text):
    query = read_question(text)
    assert query.text == text and 0 <= query.how_many[0] <= query.how_many[1]
    assert not {"left", "right"} <= query.places
    for sentence in split_sentences(text):
        for claim in read_claims(sentence):
            assert claim.query.how_many[0] <= claim.query.how_many[1] and not claim.query.asked
