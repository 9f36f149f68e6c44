"""Measure the error at each detector size and depth, on drives that the weights never saw."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from piculet_ros.api import Piculet
from piculet_ros.budget.curve import Curve
from piculet_ros.errors import InputError
from piculet_ros.evaluation.benchmarks.descriptions import QUESTION
from piculet_ros.evaluation.metrics.closed import bare
from piculet_ros.evaluation.progress import progress
from piculet_ros.evaluation.questions import Question
from piculet_ros.evaluation.truth import Truth
from piculet_ros.evaluation.weighing import fit_weights
from piculet_ros.reasoning.pictures import Pictures
from piculet_ros.reasoning.spent import Spent
from piculet_ros.reasoning.weights import Weights
from piculet_ros.scene.frame import Frame
from piculet_ros.scene.view import View
from piculet_ros.sources.images import read_image

MAX_PICTURES = 500
"""All of them stay in memory, with what the models said of them."""
FOLDS = 5
_DESCRIBED = 10
_UNCAPPED_TOKENS = 256


def calibrate(
    product: Piculet, questions: Sequence[Question], truths: Sequence[Truth]
) -> tuple[Curve, Weights | None]:
    """Without `truths` the weights stay as they are, and only the curve is measured."""
    paths = list(dict.fromkeys(each.image for each in questions))
    if len(paths) > MAX_PICTURES:
        raise InputError(f"there are {len(paths)} pictures; the limit is {MAX_PICTURES}")
    frames = {path: Frame(read_image(path), source=str(path)) for path in paths}
    reasoner, pipeline = product.reasoner, product.pipeline
    reasoner.witnesses.pictures = Pictures(len(frames))
    detector = pipeline.detector

    def see(frame: Frame, size: int) -> View:
        found = pipeline.detect([frame], size)[0]
        return View(pipeline.examine(frame, found).facts, lambda: frame.rgb)

    views = {
        size: {path: see(frames[path], size) for path in progress(f"looking at {size}", paths)}
        for size in detector.sizes
    }
    usual, truths = views[detector.size], [truth for truth in truths if truth.path in frames]
    models = Weights(detector=detector.name, mllm=reasoner.voter)

    def fit(pictures: set[Path]) -> Weights:
        known = [truth for truth in truths if truth.path in pictures]
        return fit_weights(models, reasoner.witnesses, usual, known, questions)

    depths = range(reasoner.settings.depth + 1)
    wrong: dict[tuple[int, int], list[bool]] = defaultdict(list)
    for fold in progress("folds", _folds(questions) if truths else [questions]):
        if truths:
            reasoner.weights = fit(set(paths) - {each.image for each in fold})
        for each in fold:
            for size, depth in ((size, depth) for size in views for depth in depths):
                answer = reasoner.ask(each.question, [views[size][each.image]], depth=depth)
                wrong[size, depth].append(bare(answer.short or "") not in map(bare, each.answers))
    curve = Curve(
        detector=models.detector,
        mllm=reasoner.settings.answerer,
        questions=len(questions),
        errors={size: tuple(round(fmean(wrong[size, d]), 4) for d in depths) for size in views},
        reply_tokens=tuple(_reply_tokens(product, usual[path]) for path in paths[:_DESCRIBED]),
    )
    return curve, fit(set(paths)) if truths else None


def _folds(questions: Sequence[Question]) -> list[list[Question]]:
    drives = sorted({each.drive for each in questions})
    if len(drives) < 2:
        raise InputError("fitting weights needs pictures of two drives or more, to hold one out")
    folds = (set(drives[start::FOLDS]) for start in range(min(FOLDS, len(drives))))
    return [[each for each in questions if each.drive in fold] for fold in folds]


def _reply_tokens(product: Piculet, view: View) -> int:
    spent = Spent()
    product.reasoner.ask(QUESTION, [view], depth=0, max_tokens=_UNCAPPED_TOKENS, spent=spent)
    return spent.tokens
