"""Plans and loads as piculet_msgs, and back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

from piculet_msgs import msg
from piculet_ros.budget.loads import AnswerCost, CameraLoad, LookCost, PerceptionLoad, ReasonerLoad
from piculet_ros.scene.plan import Plan

PERIOD_S = 1.0
VALID_S = 5.0


def write_plan(plan: Plan, weights: Mapping[str, float]) -> msg.Plan:
    return msg.Plan(
        valid_s=VALID_S,
        cameras=[
            msg.CameraPlan(camera=name, rate_hz=float(rate_hz), weight=weights.get(name, 0.0))
            for name, rate_hz in plan.detection_rate_hz.items()
        ],
        costly_every=plan.costly_every,
        detector_size=plan.detector_size or 0,
        depth=plan.depth or 0,
        max_tokens=plan.max_tokens or 0,
    )


def read_plan(message: msg.Plan) -> Plan:
    return Plan(
        {each.camera: each.rate_hz for each in message.cameras},
        message.costly_every or 1,
        message.detector_size or None,
        message.depth if message.max_tokens else None,
        message.max_tokens or None,
    )


def write_perception_load(load: PerceptionLoad) -> msg.PerceptionLoad:
    cameras = [msg.CameraLoad(**asdict(each)) for each in load.cameras]
    looks = [msg.LookCost(**asdict(each)) for each in load.looks]
    return msg.PerceptionLoad(**vars(load) | {"cameras": cameras, "looks": looks})


def read_perception_load(message: msg.PerceptionLoad) -> PerceptionLoad:
    cameras = tuple(_read(CameraLoad, each) for each in message.cameras)
    looks = tuple(_read(LookCost, each) for each in message.looks)
    return _read(PerceptionLoad, message, sizes=tuple(message.sizes), cameras=cameras, looks=looks)


def write_reasoner_load(load: ReasonerLoad) -> msg.ReasonerLoad:
    answers = [msg.AnswerCost(**asdict(each)) for each in load.answers]
    return msg.ReasonerLoad(**vars(load) | {"answers": answers})


def read_reasoner_load(message: msg.ReasonerLoad) -> ReasonerLoad:
    answers = (_read(AnswerCost, each, rounds_s=tuple(each.rounds_s)) for each in message.answers)
    return _read(ReasonerLoad, message, answers=tuple(answers))


def _read(kind: Any, message: Any, **converted: Any) -> Any:
    return kind(**{each.name: getattr(message, each.name) for each in fields(kind)} | converted)
