"""An open question, and the refusals in which it may end."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import inf

from piculet_msgs.action import Ask
from piculet_ros.errors import InputError, PiculetError
from piculet_ros.nodes.frames import FrameUnavailable
from piculet_ros.scene.answer import Answer
from piculet_ros.scene.view import View

Codes = Ask.Result


class Refusal(PiculetError):
    def __init__(self, code: int, reason: str) -> None:
        super().__init__(reason)
        self.code = code


@dataclass(eq=False)
class Question:
    goal: Ask.Goal
    cancelled: Callable[[], bool]
    on_progress: Callable[[Ask.Feedback], None]
    on_end: Callable[[Answer | Refusal], None]
    asked_s: float = 0.0
    due_s: float = inf
    views: Sequence[View] = ()
    progress: Ask.Feedback = field(default_factory=Ask.Feedback)
    fresh_until_s: float = -inf
    told_s: float = -inf
    ahead: int = 0
    """How many were open when it came."""
    ended: bool = False


def as_refusal(error: BaseException) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, FrameUnavailable):
        return Refusal(Codes.FRAME_UNAVAILABLE, str(error))
    if isinstance(error, InputError):
        return Refusal(Codes.BAD_REQUEST, str(error))
    if isinstance(error, PiculetError):
        return Refusal(Codes.MODEL_FAILED, str(error))
    traceback.print_exception(error)
    return Refusal(Codes.INTERNAL, repr(error))
