"""Measure what looks and answers cost here, for `piculet plan`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from piculet_ros.api import Piculet
from piculet_ros.bench import frames
from piculet_ros.budget.loads import PerceptionLoad, ReasonerLoad
from piculet_ros.budget.machine import Machine
from piculet_ros.budget.memory import memory_mb
from piculet_ros.budget.watch import SceneWatch
from piculet_ros.evaluation.progress import progress
from piculet_ros.reasoning.settings import ReasonerSettings
from piculet_ros.reasoning.spent import Spent
from piculet_ros.scene.view import View
from piculet_ros.specialists.settings import PerceptionSettings

QUESTIONS = (*frames.QUESTIONS, "Describe the scene.")
_FRAMES = 100


def measure(
    path: Path | None, perception: PerceptionSettings, reasoner: ReasonerSettings
) -> Machine:
    clip = frames.read(path, _FRAMES)
    product, watch, answers = Piculet(perception, reasoner), SceneWatch(), []
    pipeline, sizes = product.pipeline, product.pipeline.detector.sizes
    product.reasoner.warm_up()
    for size in sizes:  # The first run at a size is slow.
        pipeline.detect(clip[:1], size)
    for number, question in enumerate(progress("measuring", QUESTIONS)):
        frame = clip[number * len(clip) // len(QUESTIONS)]
        for size in sizes:
            facts = pipeline.examine(
                replace(frame, sequence=None), pipeline.detect([frame], size)[0]
            ).facts
        watch.see(facts)
        view, spent = View(facts, frame.rgb.copy), Spent()
        answers.append(
            spent.cost(product.reasoner.ask(question, [view], shortcut=False, spent=spent))
        )
    return Machine(
        perception=PerceptionLoad(
            pipeline.detector.name,
            sizes,
            perception.carry_limit_s,
            memory_mb(),
            watch.drift_per_s,
            (),
            pipeline.costs.take(),
        ),
        reasoner=ReasonerLoad(
            reasoner.answerer, reasoner.depth, reasoner.max_tokens, 0.0, 0.0, tuple(answers)
        ),
    )
