import json

import pytest

from piculet_ros.errors import InputError
from piculet_ros.evaluation.questions import Question, read_questions

LINES = [
    {"id": "a", "image": "images/a.jpg", "question": "Is there a café\u2028here?", "answer": True},
    {"id": 7, "image": "b.jpg", "question": "How many cars?", "answer": 0, "kind": "count"},
]


def saved(tmp_path, content):
    path = tmp_path / "questions.jsonl"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("between", ["\n", "\r\n", "\r\n \r\n"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, between):
    text = between.join(json.dumps(line, ensure_ascii=False) for line in LINES) + between
    assert read_questions(saved(tmp_path, text.encode(encoding)), labelled=True) == [
        Question("a", tmp_path / "images/a.jpg", LINES[0]["question"], ("yes",)),
        Question(7, tmp_path / "b.jpg", "How many cars?", ("0",), "count"),
    ]


def test_a_batch_needs_no_answer_or_id_and_carries_no_label(tmp_path):
    path = saved(tmp_path, '\n{"image": "/a.jpg", "question": "Why?", "kind": "count"}')
    [question] = read_questions(path, labelled=False)
    assert (question.id, str(question.image), question.kind) == (2, "/a.jpg", "")


@pytest.mark.parametrize(
    ("third_line", "complaint"),
    [
        (b'{"id": 1, "image"', "not JSON"),
        pytest.param(b"[" * 200_000, "too deep", id="deep"),
        (b'"words"', "expected a JSON object"),
        (b'{"image": "a.jpg", "answer": "no"}', "`question` is missing"),
        (b'{"image": ["a.jpg"], "question": "Why?", "answer": "no"}', "`image` must be"),
        (b'{"image": "a.jpg", "question": "Why?", "answer": []}', "`answer` must be"),
        (b'{"image": "a.jpg", "question": "Why?"}', "`answer` is missing"),
        (b'{"id": "7", "image": "a.jpg", "question": "Why?", "answer": 1}', "also on line 1"),
        (b'{"question": "caf\xe9"}', "not UTF-8"),
    ],
)
def test_an_error_names_the_file_and_the_line(tmp_path, third_line, complaint):
    path = saved(tmp_path, json.dumps(LINES[1]).encode() + b"\n\n" + third_line)
    with pytest.raises(InputError, match=rf"questions\.jsonl, line 3: .*{complaint}"):
        read_questions(path, labelled=True)


def test_an_empty_or_absent_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="empty"):
        read_questions(saved(tmp_path, "\n\n"), labelled=False)
    with pytest.raises(InputError, match="No such file"):
        read_questions(tmp_path / "absent.jsonl", labelled=False)
