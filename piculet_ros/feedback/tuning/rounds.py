"""Round after round of teaching, each scored on drives that its adapter never learnt from.

Each fold holds out other drives and trains an adapter of its own, so every lesson is both taught
and scored. What is promoted is the mean of the folds' adapters.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import monotonic

from piculet_ros.feedback.lessons import Lesson, Photo, mirrored
from piculet_ros.feedback.practice import drawn
from piculet_ros.feedback.scores import Scores, score
from piculet_ros.feedback.settings import TuningSettings
from piculet_ros.feedback.tuning.basis import Lora
from piculet_ros.feedback.tuning.routes import Fold, Teacher

_YES_AGAIN = 0.5
"""The chance that a yes is taught twice, since missing what is there is the worse mistake."""


@dataclass(frozen=True)
class Round:
    round: int
    """0 is the base model."""
    scores: Scores
    blind_score: float
    """The same adapters given no picture: what could be learnt from the questions alone."""
    seconds: float


@dataclass
class Progress:
    """All that a killed run needs to go on."""

    folds: list[Fold]
    rounds: list[Round] = field(default_factory=list)
    best: list[Lora] = field(default_factory=list)
    """Each fold's adapter in the best round. Empty while that is round 0."""

    @property
    def best_round(self) -> Round:
        """A round that misses more real things than the base model is not better."""
        fit = (each for each in self.rounds if each.scores.misses <= self.rounds[0].scores.misses)
        return max(fit, key=lambda each: (each.scores.score, -each.scores.misses))


def run_rounds(
    teacher: Teacher,
    lessons: Sequence[Lesson],
    practice: Sequence[Lesson],
    held: Sequence[set[Photo]],
    settings: TuningSettings,
    progress: Progress,
    on_round: Callable[[Round], None],
) -> None:
    scored = [[x for x in lessons if x.photo in photos and not x.model_labelled] for photos in held]

    def teach(index: int, number: int) -> Fold:
        seed = settings.seed + 1000 * number + index
        true, labelled = (
            with_mirrors([x for x in some if x.photo not in held[index]], settings)
            for some in (lessons, practice)
        )
        chance = random.Random(seed)
        taught = [*true, *drawn(true, labelled, settings.practice, chance)]
        taught += [x for x in taught if x.answer == "yes" and chance.random() < _YES_AGAIN]
        return teacher.teach(progress.folds[index], taught, number, seed)

    def marks(*, blind: bool) -> Scores:
        parts = zip(progress.folds, scored, strict=True)
        replies = [teacher.student.answer(fold.policy, part, blind=blind) for fold, part in parts]
        return score([x for part in scored for x in part], [x for part in replies for x in part])

    while not _is_done(progress.rounds, settings):
        number, start_s = len(progress.rounds), monotonic()
        if number:
            progress.folds = [teach(index, number) for index in range(len(held))]
        scores, blind = marks(blind=False), marks(blind=True)
        progress.rounds.append(latest := Round(number, scores, blind.score, monotonic() - start_s))
        if number and progress.best_round is latest:
            progress.best = [fold.policy for fold in progress.folds]
        on_round(latest)


def with_mirrors(lessons: Sequence[Lesson], settings: TuningSettings) -> list[Lesson]:
    return [*lessons, *filter(None, map(mirrored, lessons if settings.mirror else ()))]


def _is_done(rounds: Sequence[Round], settings: TuningSettings) -> bool:
    if not rounds:
        return False
    highest = max(rounds, key=lambda each: each.scores.score)
    return rounds[-1].round >= min(settings.rounds, highest.round + settings.patience)
