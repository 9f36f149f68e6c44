"""Put questions to the product, sharing the work on a scene among its questions and variants."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property

import cv2
import numpy as np

from piculet_ros.api import Piculet
from piculet_ros.errors import InputError
from piculet_ros.evaluation.benchmarks.base import Benchmark
from piculet_ros.evaluation.cases import Case, Reply, Scene
from piculet_ros.evaluation.variants import Variant
from piculet_ros.reasoning.mllm import load_mllm
from piculet_ros.reasoning.reasoner import Reasoner
from piculet_ros.reasoning.settings import ReasonerSettings
from piculet_ros.scene.facts import SceneObject
from piculet_ros.scene.frame import Frame, Pixels
from piculet_ros.scene.view import View
from piculet_ros.sources.images import read_image
from piculet_ros.specialists.base import Specialist
from piculet_ros.specialists.detector import Detector
from piculet_ros.specialists.pipeline import Pipeline
from piculet_ros.specialists.settings import PerceptionSettings

BLUR_SHARE = 0.02
"""The blur's standard deviation, as a share of the picture's long side."""
NOISE_LEVELS = 40

Detections = dict[tuple[Frame, ...], list[list[SceneObject]]]


class Examinee:
    """The product, and the changed copies of it that some variants need."""

    def __init__(self, product: Piculet, benchmark: Benchmark) -> None:
        self.product, self.benchmark = product, benchmark
        self._reasoner = cache(self._make_reasoner)

    def reasoner(self, variant: Variant) -> Reasoner:
        return self._reasoner(variant.models, variant.without == "detector")

    def pipeline(self, without: str, detections: Detections) -> Pipeline:
        whole = self.product.pipeline
        kept = {name: each for name, each in whole.specialists.items() if name != without}
        if without == "detector":
            return Pipeline(_NoDetector(), kept, whole.settings)
        return _DetectingOnce(whole.detector, kept, whole.settings, detections)

    def _make_reasoner(self, models: ReasonerSettings | None, undetecting: bool) -> Reasoner:
        usual = self.product.reasoner
        if models:
            return Reasoner(
                models, lambda: load_mllm(models), lambda: self.product.pipeline.detector
            )
        # Its closer looks must do without the detector too.
        return Reasoner(usual.settings, usual.mllm, _NoDetector) if undetecting else usual


class Sitting:
    """One scene. Making it reads the pictures; models run only when a question needs them."""

    def __init__(self, examinee: Examinee, scene: Scene) -> None:
        self._examinee, self._benchmark = examinee, examinee.benchmark
        self._frames = [
            Frame(
                read_image(shot.path),
                shot.camera,
                source=str(shot.path),
                intrinsics=shot.intrinsics,
                mount=shot.mount,
            )
            for shot in scene
        ]
        self._detections: Detections = {}
        self._views: dict[tuple[str, str], list[View]] = {}
        self._replies: dict[tuple[str, Variant], Reply] = {}

    def reply(self, case: Case, variant: Variant) -> Reply:
        if (case.id, variant) not in self._replies:
            self._replies[case.id, variant] = self._ask(case, variant)
        return self._replies[case.id, variant]

    def _ask(self, case: Case, variant: Variant) -> Reply:
        views, reasoner = self._see(variant), self._examinee.reasoner(variant)
        facts_allowed = variant.mode not in ("plain", "woodpecker")
        question = self._benchmark.word(case, views if facts_allowed else [])
        if variant.mode != "detector":
            reasoner.warm_up()  # Loading is no part of an answer's latency.
        try:
            if variant.mode == "detector":
                answer = reasoner.from_facts(question, views)
            else:
                answer = reasoner.ask(
                    question,
                    views,
                    mode=variant.mode,
                    depth=variant.depth,
                    shortcut=variant.shortcut,
                )
        except InputError as refusal:
            return Reply(f"Refused: {refusal}", abstained=True)
        return Reply(
            self._benchmark.express(case, answer, views),
            answer.short,
            answer.abstained,
            answer.confidence,
            answer.used_mllm,
            answer.rounds,
            answer.latency_s,
        )

    def _see(self, variant: Variant) -> list[View]:
        if variant.picture == "none":
            return []
        key = variant.picture, variant.without
        if key not in self._views:
            frames = self._frames if variant.picture == "real" else self._corrupted
            pipeline = self._examinee.pipeline(variant.without, self._detections)
            self._views[key] = [
                View(facts, lambda frame=frame: frame.rgb)  # type: ignore[misc]
                for frame, facts in zip(frames, pipeline.look(frames), strict=True)
            ]
        return self._views[key]

    @cached_property
    def _corrupted(self) -> list[Frame]:
        return [replace(frame, rgb=corrupt(frame.rgb)) for frame in self._frames]


class _NoDetector(Detector):
    """It looks for nothing, so its silence is no evidence of absence."""

    name, backend, calibrated, size = "", "", False, 0
    labels: tuple[str, ...] = ()

    def __init__(self) -> None: ...

    def detect(self, images: Sequence[Pixels], size: int | None = None) -> list[list[SceneObject]]:
        return [[] for _ in images]


class _DetectingOnce(Pipeline):
    """No specialist affects the detector, so the pipelines that leave one out share its output."""

    def __init__(
        self,
        detector: Detector,
        specialists: Mapping[str, Specialist],
        settings: PerceptionSettings,
        detections: Detections,
    ) -> None:
        super().__init__(detector, specialists, settings)
        self._detections = detections

    def detect(self, frames: Sequence[Frame], size: int | None = None) -> list[list[SceneObject]]:
        if tuple(frames) not in self._detections:
            self._detections[tuple(frames)] = super().detect(frames, size)
        return self._detections[tuple(frames)]


def corrupt(rgb: Pixels) -> Pixels:
    """Far out of focus and noisy, the same every time. The layout of light and dark survives."""
    blurred = cv2.GaussianBlur(rgb, (0, 0), BLUR_SHARE * max(rgb.shape[:2]))
    noise = np.random.default_rng(0).standard_normal(rgb.shape, np.float32) * NOISE_LEVELS
    return (blurred + noise).clip(0, 255).astype(np.uint8)
