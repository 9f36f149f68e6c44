"""Where an answer's time went, for whoever plans the next ones."""

from __future__ import annotations

from dataclasses import dataclass, field

from piculet_ros.budget.loads import AnswerCost
from piculet_ros.scene.answer import Answer


@dataclass
class Spent:
    """The fields are those of AnswerCost."""

    tokens: int = 0
    writing_s: float = 0.0
    rounds_s: list[float] = field(default_factory=list)
    more_tokens: bool = False
    more_rounds: bool = False
    open_ended: bool = False
    about_text: bool = False

    def cost(self, answer: Answer, ahead: int = 0) -> AnswerCost:
        return AnswerCost(
            writing_s=self.writing_s,
            tokens=self.tokens,
            rounds_s=tuple(self.rounds_s),
            more_tokens=self.more_tokens,
            more_rounds=self.more_rounds,
            fixed_s=max(answer.latency_s - self.writing_s - sum(self.rounds_s), 0.0),
            open_ended=self.open_ended,
            about_text=self.about_text,
            ahead=ahead,
        )
