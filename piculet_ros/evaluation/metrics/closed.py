"""Questions whose answer is one word or number. An abstention is wrong."""

from __future__ import annotations

import re
from functools import lru_cache

import numpy as np
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from piculet_ros.evaluation.cases import Case, Row
from piculet_ros.evaluation.metrics.sheet import Figure, Sheet, ratio, with_value

_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_SAME = {word: str(n) for n, word in enumerate(_NUMBERS.split())} | {"amber": "yellow"}
_PADDING = re.compile(r"^(?:on |to )?(?:the|an?) |(?<=\d)(?:\.0+)? ?(?:km/?h|kph|mph)?$")


@lru_cache(1024)
def bare(text: str) -> str:
    """ "Two." is `2`, "On the left" is `left`, and "50 km/h" is `50`."""
    words = _PADDING.sub("", " ".join(text.lower().split()).strip(" .!"))
    return _SAME.get(words, words)


def is_closed(case: Case) -> bool:
    return bool(case.answers) and all(" " not in bare(answer) for answer in case.answers)


def said(row: Row) -> str:
    return "" if row.reply.abstained else bare(row.reply.short or row.reply.text)


def is_right(row: Row) -> bool:
    return said(row) in map(bare, row.case.answers)


def accuracy(sheet: Sheet) -> Figure:
    expected = [said(row) if is_right(row) else bare(row.case.answers[0]) for row in sheet.rows]
    value = accuracy_score(expected, [said(row) for row in sheet.rows])
    return with_value(value, sheet.mean(is_right))


def yes_no_scores(sheet: Sheet) -> dict[str, Figure]:
    """POPE's scores over the yes/no questions, with "yes" as the positive class."""
    sheet = sheet.where(lambda row: bare(row.case.answers[0]) in ("yes", "no"))
    if not sheet.rows:
        return {}
    truth = [bare(row.case.answers[0]) == "yes" for row in sheet.rows]
    guess = [said(row) == "yes" for row in sheet.rows]
    precision, recall, f1, _ = precision_recall_fscore_support(
        truth, guess, average="binary", zero_division=np.nan
    )
    real, claimed = sheet.total_of(truth), sheet.total_of(guess)
    found = sheet.total(lambda row: said(row) == "yes" and is_right(row))
    return {
        "precision": with_value(precision, ratio(found, claimed)),
        "recall": with_value(recall, ratio(found, real)),
        "f1": with_value(f1, ratio(2 * found, real + claimed)),
        "yes_rate": sheet.mean_of(guess),
    }
